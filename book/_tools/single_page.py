"""The built pages as one, for print: contents first, and the solutions last."""

import posixpath
import re
from copy import copy
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag

FOR_THE_SCREEN = (
    "a.headerlink, .edit-step, details.hide, form .actions, input[type=range]"
)


def parsed(markup: str) -> BeautifulSoup:
    return BeautifulSoup(markup, "html.parser")


def anchor(page: str, fragment: str = "") -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", f"{posixpath.basename(page)}-{fragment}")


def words(heading: Tag) -> str:
    return heading.decode_contents()


def article_of(site: Path, name: str, names: list[str]) -> Tag:
    """With addresses that are unique in the book, and links that stay inside it."""
    article = parsed((site / f"{name}.html").read_text(encoding="utf-8")).article
    for own in article.select(FOR_THE_SCREEN):
        own.extract()
    for own in article.select("[id]"):
        own["id"] = anchor(name, own["id"])
    article.attrs = {"id": anchor(name), "class": "bd-article"}
    folder = posixpath.dirname(name)
    for link in article.select("a[href]"):
        url = urlsplit(link["href"])
        path = posixpath.normpath(posixpath.join(folder, url.path))
        page = path.removesuffix(".html") if url.path else name
        if page in names and not url.scheme:
            link["href"] = f"#{anchor(page, unquote(url.fragment))}"
        elif not url.scheme:
            link.unwrap()
    for picture in article.select("img:not([src^='data:'])"):
        picture["src"] = posixpath.relpath(f"{folder}/{picture['src']}", "book")
    return article


def pointer(target: str, text: str) -> str:
    return (
        f'<a href="#{target}">{text} <span data-page-of="{target}">000</span></a>'
    )


def solutions_from(articles: list[Tag]) -> Tag:
    """Move each solution out, leaving the way to it."""
    end = parsed('<article id="solutions" class="bd-article"><h1>Solutions</h1>')
    for article in articles:
        folds = article.select("details.solution")
        if folds:
            end.article.append(parsed(f"<h2>{words(article.h1)}</h2>"))
        for fold in folds:
            exercise = fold.find_parent("section")
            target = f"solution-{exercise['id']}"
            title = f'<a href="#{exercise["id"]}">{words(exercise.h3)}</a>'
            end.article.append(parsed(f'<h3 id="{target}">{title}</h3>'))
            fold.summary.decompose()
            end.article.extend(list(fold.children))
            way = pointer(target, "Solution on page")
            fold.replace_with(parsed(f'<p class="to-solution">{way}</p>'))
    return end.article


def contents(articles: list[Tag]) -> str:
    rows = []
    for article in articles:
        title = f"<span>{words(article.h1)}</span>"
        rows.append(f'<li class="chapter">{pointer(article["id"], title)}</li>')
        for heading in article.select("section > h2"):
            if heading.text not in ("Summary", "Exercises", "Next"):
                title = f"<span>{words(heading)}</span>"
                rows.append(f"<li>{pointer(heading.parent['id'], title)}</li>")
    return f'<h1>Contents</h1><ol class="contents">{"".join(rows)}</ol>'


def joined(site: Path, names: list[str]) -> str:
    first = parsed((site / f"{names[0]}.html").read_text(encoding="utf-8"))
    articles = [article_of(site, own, names) for own in names]
    title = articles[0].h1.text
    articles[0].h1.string = "Welcome"
    articles.append(solutions_from(articles))
    head = copy(first.head)
    for script in head("script"):
        if not re.search(r"(?i)mathjax|/book\.js", str(script)):
            script.decompose()
    head.title.string = title
    head.append(parsed('<link rel="stylesheet" href="../_static/print.css">'))
    front = f'<p class="title">{title}</p>{contents(articles)}'
    body = f'<article class="bd-article">{front}</article>{"".join(map(str, articles))}'
    page = (
        f'<html lang="en" data-theme="light">{head}<body class="bd-content">{body}'
    )
    return f"<!doctype html>{page}</body></html>"
