"""Finding the mathematics in a LaTeX, Markdown or plain-text document, in one pass from left to right."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from bayesteps.syntax import macros as mc
from bayesteps.syntax.tex import Macro

_DISPLAYS = (
    r"(?:equation|(?:fl)?align(?:ed)?|x{0,2}alignat|gather(?:ed)?|multline|(?:IEEE)?eqnarray|empheq|split"
    r"|d(?:isplay)?math)\*?"
)
_OPENS = re.compile(rf"\\begin\s*\{{{_DISPLAYS}}}|\\{_DISPLAYS}(?![a-z])|(?<!\\)\\\[|\$\$")
_CLOSES = re.compile(rf"\\end\s*\{{{_DISPLAYS}}}|\\end{_DISPLAYS}|\\]|\$\$")
_TASKS = r"(?i:problem|exercise|question|example|task|aufgabe|exercice|ejercicio|exerc.cio)"
_COMMON = rf"""
    (?P<macro>{mc.KEYWORDS}) | \\begin\s*\{{(?P<environment>[\w*]+)}}
    | \\(?P<include>input|include|subfile|(?:sub)?import|usepackage)\b\*?(?:\[[^]\n]*])?
    | \\(?:(?:sub)*section|chapter|(?:sub)?paragraph)\*?\{{(?=(?P<section>[^}}\n]{{0,200}}))
    | (?P<numbered>^[ *_]{{0,4}}(?:\\noindent\s*)?(?:\\textbf\{{|\{{\\bf\s)?{_TASKS}\s+\d)
    | (?P<item>\\(?:item|part)\b)
    | (?P<display>\$\$|\\\[) | (?P<inline>\$|\\\() | (?P<stray>&\s*=|\\(?:propto|frac)\b)
    | (?P<command>\\[a-zA-Z]+) | \\.
"""
_TEX = re.compile(
    rf"""(?P<comment>%[^\n]*) | (?P<off>\\iffalse\b) | \\verb\*?(?P<mark>[^a-zA-Z\s])[^\n]{{0,500}}?(?P=mark)
    | (?P<end>\\end\{{document}}) | (?P<chunk>^<<.*>>=) | {_COMMON}""",
    re.VERBOSE | re.MULTILINE,
)
_MARKDOWN = re.compile(
    rf"""^[ \t>]*(?P<fence>```+|~~~+|:::+(?=[ ]*\{{math}}))(?P<info>[^\n`]*)$
    | (?P<ticks>`++)[^\n]{{1,500}}?(?P=ticks) | (?P<html><!--) | <(?P<tag>script|style|pre|code)\b
    | ^[ \t]*(?P<comment>%[^\n]*) | ^\#{{1,6}}[ ](?=(?P<heading>[^\n]*))
    | \{{\{{<\s*include\s+(?P<shortcode>\S+)
    | ^(?P<part>\*\*\(?[a-h][).]*\*\*|\**\(?[a-h]\)|\d{{1,2}}\.)(?=[\s*]) | (?P<escaped>\\\\[\[(])
    | ]\((?:https?:|data:)[^)\s]* | {_COMMON}""",
    re.VERBOSE | re.MULTILINE,
)
_VERBATIM = re.compile(r"[vV]erbatim\*?|lstlisting|minted|comment|tikzpicture|Sinput|Soutput|Highlighting")
_PROSE_BLOCK = re.compile(
    r"\{(=latex|=tex|prf:\w+|note|admonition|tip|hint|warning|important|caution|attention|seealso|dropdown|toggle"
    r"|card|margin|sidebar|tab-\w+|exercise|solution|theorem|lemma|corollary|proposition|definition|example|proof"
    r"|remark|block2?|asis|\.[\w-]*callout[\w-]*)\b"
)
_FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\n(?=\s*[\w-]+:|#).*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_DIRECTIVE = re.compile(
    r"[%\s]*(?:bayesteps:?\s+(assume|wrt|goal)\b:?|(assume|wrt):)\s*(.*)", re.DOTALL | re.I
)
_PROSE_AFTER_A_GAP = r"\n[ \t]*\n[ \t#*]*[A-Za-z]{2,},? [a-z]+ "
_CLOSINGS = {"$$": "$$", "$": "$", r"\[": r"\]", r"\(": r"\)", r"\\[": r"\\]", r"\\(": r"\\)"}

Kind = Literal[
    "display",
    "inline",
    "unclosed",
    "stray",
    "task",
    "heading",
    "item",
    "include",
    "package",
    "assume",
    "wrt",
    "goal",
]
_DIRECTIVES: dict[str, Kind] = {"assume": "assume", "wrt": "wrt", "goal": "goal"}


class Fragment(NamedTuple):
    kind: Kind
    start: int
    text: str = ""


class Scanner:
    """Yields a document's fragments in order, and keeps `macros` as they stand at each."""

    def __init__(self, text: str, is_tex: bool, macros: dict[str, Macro]) -> None:
        self.text, self.is_tex, self.macros = text, is_tex, macros
        self.at = 0
        self._found: dict[str, int] = {}
        self._fences: list[str] = []  # those of the open blocks that hold prose

    def _find(self, pattern: str) -> int:
        """The next match from here. It is remembered, so that many unclosed brackets cost one search."""
        if self._found.get(pattern, -1) < self.at:
            match = re.compile(pattern, re.MULTILINE).search(self.text, self.at)
            self._found[pattern] = match.start() if match else len(self.text)
        return self._found[pattern]

    def _skip_to(self, pattern: str) -> str:
        start, end = self.at, self._find(pattern)
        closing = re.compile(pattern, re.MULTILINE).match(self.text, end)
        self.at = closing.end() if closing else end
        return self.text[start:end]

    def _argument(self) -> str:
        text, self.at = mc.argument(self.text, self.at) or ("", self.at)
        return text

    def __iter__(self) -> Iterator[Fragment]:
        if not self.is_tex and (front := _FRONT_MATTER.match(self.text)):
            mc.from_front_matter(front[0], self.macros)
            self.at = front.end()
        while match := (_TEX if self.is_tex else _MARKDOWN).search(self.text, self.at):
            self.at = match.end()
            found = {name: value for name, value in match.groupdict().items() if value is not None}
            if "end" in found:
                return
            yield from self._fragments(match.start(), found)

    def _fragments(self, start: int, found: dict[str, str]) -> Iterator[Fragment]:
        match found:
            case {"command": name} if name in self.macros:
                yield from self._macro(start, self.macros[name])
            case {"macro": _}:
                self.at = mc.define(self.text, start, self.at, self.macros)
            case {"comment": _} | {"html": _}:
                yield from _directives(found.get("comment") or self._skip_to("-->"), start)
            case {"off": _} | {"chunk": _} | {"tag": _}:
                self._skip_to(
                    r"\\fi\b" if "off" in found else "^@" if "chunk" in found else f"</{found['tag']}>"
                )
            case {"fence": fence, "info": info}:
                yield from self._block(start, fence, info.strip())
            case {"environment": name}:
                yield from self._environment(start, name)
            case {"inline": "$"} if not self.is_tex and re.fullmatch(
                r"\w\$[a-z]{2}", self.text[start - 1 : start + 3]
            ):
                pass  # R's samples$mu
            case {"display": opening} | {"inline": opening} | {"escaped": opening}:
                closing = r"(?<!\\)" * (opening[0] == "$") + re.escape(_CLOSINGS[opening])
                yield from (
                    self._inline(closing) if opening[-1] == "(" or opening == "$" else self._display(closing)
                )
            case {"include": keyword}:
                path = self._argument() + (self._argument() if keyword.endswith("import") else "")
                yield Fragment("package" if keyword == "usepackage" else "include", start, path)
            case {"shortcode": path}:
                yield Fragment("include", start, path.strip("\"'"))
            case {"stray": _}:
                self._skip_to(r"\n[ \t]*\n|(?=\$|\\\[|\\begin)")
                yield Fragment("stray", start)
            case {"item": _} | {"part": _}:
                yield Fragment("item", start)
            case {"section": title} | {"heading": title} | {"numbered": title}:
                is_task = re.match(rf"\W*(\\\w+\W+)*({_TASKS}|[Qq]?\d+(\.\d+)?\W*$)", title)
                if solved := re.match(r"\W*Solution\s+([\d.]*\d)", title):  # unless its problem is there too
                    is_task = (
                        solved if not re.search(rf"{_TASKS}\s+{re.escape(solved[1])}\b", self.text) else None
                    )
                number = re.search(r"\d+(\.\d+)*", self.text[start : start + 200].partition("\n")[0])
                yield Fragment("task" if is_task else "heading", start, number[0] if number else "")

    def _block(self, start: int, fence: str, info: str) -> Iterator[Fragment]:
        if not info and self._fences[-1:] == [fence]:
            self._fences.pop()
        elif _PROSE_BLOCK.match(info):
            self._fences.append(fence)
        else:
            inside, body = self.at, self._skip_to(rf"^[ \t>]*{fence}+[ \t]*$")
            child = re.search(
                r"""(?:child\s*[=:]\s*(?:c\()?['"]?|\{include}\s*)([^'"\s}]+)""", f"{info}\n{body[:200]}"
            )
            if info.split()[:1] in (["math"], ["{math}"]):
                yield from self._cleaned("display", inside, _blank(r"(?m)^\s*:\w+:.*", body))
            elif child and info.startswith("{"):
                yield Fragment("include", start, child[1])

    def _environment(self, start: int, name: str) -> Iterator[Fragment]:
        closing, defined = rf"\\end\s*\{{{re.escape(name)}}}", self.macros.get(rf"\begin{{{name}}}")
        if _VERBATIM.fullmatch(name):
            self._skip_to(closing)
        elif re.fullmatch(_DISPLAYS, name) or (defined and _OPENS.search(defined.body)):
            options = re.compile(r"\s*(\[[^]]*])?\s*\{[\w*]*}").match(self.text, self.at)
            if options and re.search("alignat|IEEE|empheq", name):
                self.at = options.end()
            for own in self._display(closing):  # the rows of a multline are one line
                yield own._replace(text=_blank(r"\\\\(?!\[)", own.text)) if "multline" in name else own
        elif name == "math":
            yield from self._inline(closing)
        elif re.search(_TASKS, name):
            yield Fragment("task", start)

    def _macro(self, start: int, macro: Macro) -> Iterator[Fragment]:
        r"""A macro may open a display, as \be does, or make a whole one of its arguments."""
        opening = _OPENS.search(macro.body)
        if opening and not _CLOSES.search(macro.body, opening.end()):
            ends = [
                name for name, own in self.macros.items() if _CLOSES.search(own.body) and not own.arguments
            ]
            yield from self._display(
                "|".join([_CLOSES.pattern, *(re.escape(own) + r"(?![a-zA-Z])" for own in ends)])
            )
        elif opening and macro.until:
            yield from self._display(re.escape(macro.until))
        elif opening or re.fullmatch(r"\s*(\$.*#.*\$|\\ensuremath.*#.*)\s*", macro.body):
            for _ in range(macro.arguments - (macro.default is not None)):
                self._argument()
            yield from self._cleaned("display" if opening else "inline", start, self.text[start : self.at])

    def _inline(self, closing: str) -> Iterator[Fragment]:
        """A dollar that runs into a display or a gap, or that stands before a price, opens nothing."""
        start, end = self.at, self._find(closing)
        if end == len(self.text) or self._find(r"\n[ \t]*\n") < end:
            return
        body, after = self.text[start:end], self.text[end + 1 : end + 2]
        is_price = re.match(r"[\d.,]+[kM]?(\W+[A-Za-z]{2,}\b|\W*$)", body) and (
            after.isdigit() or after == "$" or not body[-1].isdigit()
        )
        if self.is_tex or not (is_price and re.search(r"[A-Za-z]{2}|\s$", re.sub(r"\\\w+", "", body))):
            yield from self._cleaned("inline", start, self._skip_to(closing))

    def _display(self, closing: str) -> Iterator[Fragment]:
        start, end = self.at, self._find(closing)
        reopened = closing == re.escape(r"\]") and self._find(r"(?<!\\)\\\[") < end
        if end == len(self.text) or reopened or self._find(_PROSE_AFTER_A_GAP) < end:
            yield Fragment("unclosed", start)
        else:
            yield from self._cleaned("display", start, self._skip_to(closing))

    def _cleaned(self, kind: Kind, start: int, body: str) -> Iterator[Fragment]:
        """The maths with comments, labels, definitions and quotation marks blanked, so offsets still hold."""
        for comment in mc.COMMENT.finditer(body):
            yield from _directives(comment[1] or "", start + comment.start())
        body = _blank(r"\(\\#eq:[^)]*\)", mc.COMMENT.sub(lambda m: " " * len(m[0]) if m[1] else m[0], body))
        line = self.text[max(start - 200, 0) : start].rpartition("\n")[2]
        if not self.is_tex and line.lstrip().startswith(">"):
            body = _blank(r"(?<=\n)[ \t]*>[ \t>]*", body)
        if (body := mc.blanked(body, self.macros)).strip():
            yield Fragment(kind, start, body)


def _blank(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: " " * len(found[0]), text)


def _directives(comment: str, start: int) -> Iterator[Fragment]:
    for line in comment.splitlines():
        if match := _DIRECTIVE.match(line):
            yield Fragment(_DIRECTIVES[(match[1] or match[2]).lower()], start, match[3].strip())
