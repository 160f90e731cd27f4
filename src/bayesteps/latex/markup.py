"""Finding the mathematics in a LaTeX, Markdown or plain-text document, in one pass from left to right."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bayesteps.latex.tex import Macro

_DISPLAYS = (
    r"(?:equation|(?:fl)?align|alignat|aligned|gather|multline|(?:IEEE)?eqnarray|d(?:isplay)?math|split)\*?"
)
_MACRO = r"\\(?:(?:new|renew|provide)command|DeclareMathOperator|DeclarePairedDelimiter|def|let)(?![a-zA-Z])"
_COMMON = rf"""
    (?P<macro>{_MACRO}) | \\begin\s*\{{(?P<environment>{_DISPLAYS})}}
    | (?P<include>\\(?:input|include|subfile)\b)
    | \\(?:(?:sub)*section|chapter|paragraph)\*?\{{(?P<section>[^}}\n]{{0,200}})
    | (?P<display>\$\$|\\\[) | (?P<inline>\$|\\\() | (?P<command>\\[a-zA-Z]+) | \\.
"""
_NUMBERED = r"(?P<numbered>^[ *_]{0,4}(?:\\textbf\{)?(?:Problem|Exercise|Question)\s+\d)"
_TEX = re.compile(
    rf"""(?P<comment>%[^\n]*) | \\begin\{{(?P<verbatim>[vV]erbatim\*?|lstlisting|minted|comment|tikzpicture)}}
    | (?P<off>\\iffalse\b) | \\verb\*?(?P<mark>[^a-zA-Z\s])[^\n]{{0,500}}?(?P=mark)
    | (?P<end>\\end\{{document}})
    | {_NUMBERED} | \\begin\{{(?P<task>problem|exercise|question)}} | {_COMMON}""",
    re.VERBOSE | re.MULTILINE,
)
_MARKDOWN = re.compile(
    rf"""^[ \t>]*(?P<fence>```+|~~~+)(?P<info>[^\n`]*)$ | (?P<ticks>`++)[^\n]{{1,500}}?(?P=ticks)
    | (?P<html><!--) | ^[ \t]*(?P<comment>%[^\n]*) | ^\#{{1,6}}[ ](?=(?P<heading>[^\n]*)) | {_NUMBERED}
    | (?P<escaped>\\\\[\[(]) | {_COMMON}""",
    re.VERBOSE | re.MULTILINE,
)
_FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\n(?=[\w-]+:|#).*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_DIRECTIVE = re.compile(
    r"[%\s]*(?:bayesteps:?\s+(assume|wrt)\b:?|(assume|wrt):)\s*(.*)", re.DOTALL | re.IGNORECASE
)
_COMMENT = re.compile(r"\\.|(%[^\n]*)", re.DOTALL)
_PROSE_AFTER_A_GAP = re.compile(r"\n[ \t]*\n[ \t#*]*[A-Za-z]{2,},? [a-z]+ ")
_HEAD = re.compile(r"\*?\s*\{?\s*(\\[a-zA-Z]+)\s*}?\s*(?:\[(\d)]\s*(?:\[([^]\n]*)])?|((?:#\d)*))\s*=?\s*")
_CLOSINGS = {"$$": "$$", "$": "$", r"\[": r"\]", r"\(": r"\)", r"\\[": r"\\]", r"\\(": r"\\)"}
_LONGEST_MACRO = 5_000


@dataclass
class Fragment:
    kind: str  # display, inline, unclosed, heading, include, assume or wrt
    start: int
    text: str = ""


class Scanner:
    """Yields a document's fragments in order, and keeps `macros` as they stand at each."""

    def __init__(self, text: str, is_tex: bool, macros: dict[str, Macro]) -> None:
        self.text, self.is_tex, self.macros = text, is_tex, macros
        self.at = 0
        self._found: dict[str, int] = {}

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

    def __iter__(self) -> Iterator[Fragment]:
        if not self.is_tex and (front := _FRONT_MATTER.match(self.text)):
            self._without_macros(front[0])
            self.at = front.end()
        while match := (_TEX if self.is_tex else _MARKDOWN).search(self.text, self.at):
            self.at = match.end()
            found = {name: value for name, value in match.groupdict().items() if value is not None}
            if "end" in found:
                return
            yield from self._fragments(match.start(), found)

    def _fragments(self, start: int, found: dict[str, str]) -> Iterator[Fragment]:
        if "command" in found and (macro := self.macros.get(found["command"])):  # \be for \begin{equation}
            if begins := re.fullmatch(rf"\\begin\{{({_DISPLAYS})}}|\\\[", macro.body.strip()):
                closing = rf"\end{{{begins[1]}}}" if begins[1] else r"\]"
                ends = [name for name, own in self.macros.items() if own.body.strip() == closing]
                yield from self._maths(
                    "display", "|".join(re.escape(own) + r"(?![a-zA-Z])" for own in [closing, *ends])
                )
        elif "macro" in found:
            self.at = _define(self.text, start, self.at, self.macros)
        elif "comment" in found or "html" in found:
            yield from _directives(found.get("comment") or self._skip_to("-->"), start)
        elif "verbatim" in found or "off" in found:
            self._skip_to(re.escape(rf"\end{{{found['verbatim']}}}") if "verbatim" in found else r"\\fi\b")
        elif "fence" in found:
            inside, body = self.at, self._skip_to(rf"^[ \t>]*{found['fence']}+[ \t]*$")
            if found["info"].strip() in ("math", "{math}"):
                yield from self._cleaned(
                    "display", inside, re.sub(r"(?m)^:\w+:.*", lambda m: " " * len(m[0]), body)
                )
        elif "environment" in found:
            name = found["environment"]
            if name.startswith(("alignat", "IEEE")) and (
                columns := re.compile(r"\s*\{\w*}").match(self.text, self.at)
            ):
                self.at = columns.end()
            yield from self._maths("display", rf"\\end\s*\{{{re.escape(name)}}}")
        elif opening := found.get("display") or found.get("inline") or found.get("escaped"):
            if (
                opening != "$" or self.is_tex or not self.text[start - 1 : start].isalnum()
            ):  # not R's samples$mu
                kind = "inline" if opening[-1] == "(" or opening == "$" else "display"
                yield from self._maths(
                    kind, r"(?<!\\)" * (opening[0] == "$") + re.escape(_CLOSINGS[opening]), opening
                )
        elif "include" in found:
            yield Fragment("include", start)
        elif (
            title := found.get("section")
            or found.get("heading")
            or found.get("numbered")
            or found.get("task")
        ):
            yield Fragment("heading", start, title)

    def _maths(self, kind: str, closing: str, opening: str = "") -> Iterator[Fragment]:
        start, end = self.at, self._find(closing)
        if kind == "inline":
            price = self.text[start : start + 1].isdigit() and self.text[end + 1 : end + 2].isdigit()
            if end == len(self.text) or self._find(r"\n[ \t]*\n") < end or price:
                return
        reopened = opening == r"\[" and self._find(r"(?<!\\)\\\[") < end
        if end == len(self.text) or reopened or self._find(_PROSE_AFTER_A_GAP.pattern) < end:
            yield Fragment("unclosed", start)
        else:
            yield from self._cleaned(kind, start, self._skip_to(closing))

    def _cleaned(self, kind: str, start: int, body: str) -> Iterator[Fragment]:
        """The maths with comments, macro definitions and quotation marks blanked, so offsets still hold."""
        for comment in _COMMENT.finditer(body):
            yield from _directives(comment[1] or "", start + comment.start())
        body = _COMMENT.sub(lambda m: " " * len(m[0]) if m[1] else m[0], body)
        line = self.text[max(start - 200, 0) : start].rpartition("\n")[2]
        if not self.is_tex and line.lstrip().startswith(">"):
            body = re.sub(r"(?<=\n)[ \t]*>[ \t>]*", lambda m: " " * len(m[0]), body)
        if (body := self._without_macros(body)).strip():
            yield Fragment(kind, start, body)

    def _without_macros(self, text: str) -> str:
        parts, done = [], 0
        for match in re.finditer(_MACRO, text):
            if match.start() >= done:
                end = _define(text, match.start(), match.end(), self.macros)
                parts += [text[done : match.start()], " " * (end - match.start())]
                done = end
        return "".join(parts) + text[done:]


def _directives(comment: str, start: int) -> Iterator[Fragment]:
    for line in comment.splitlines():
        if match := _DIRECTIVE.match(line):
            yield Fragment((match[1] or match[2]).lower(), start, match[3].strip())


def _argument(text: str, at: int) -> tuple[str, int] | None:
    if command := re.compile(r"\\[a-zA-Z]+").match(text, at):
        return command[0], command.end()
    depth = 0
    for brace in (
        re.compile(r"\\.|[{}]", re.DOTALL).finditer(text, at, at + _LONGEST_MACRO)
        if text[at : at + 1] == "{"
        else ()
    ):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return _COMMENT.sub(lambda m: "" if m[1] else m[0], text[at + 1 : brace.start()]), brace.end()
    return None


def _define(text: str, start: int, at: int, macros: dict[str, Macro]) -> int:
    """Take in the macro definition whose keyword spans start:at, and say where it ends."""
    keyword, head = text[start + 1 : at], _HEAD.match(text, at)
    if head is None or (found := _argument(text, head.end())) is None:
        return at
    name, (body, end) = head[1], found
    if keyword == "DeclareMathOperator":
        macros[name] = Macro(rf"\operatorname{{{body}}}")
    elif keyword == "DeclarePairedDelimiter" and (closing := _argument(text, end)):
        macros[name], end = Macro(f"{body} #1 {closing[0]} ", 1), closing[1]
    elif keyword == "let":
        macros[name] = macros.get(body, Macro(body, expands=False))
    elif keyword != "providecommand" or name not in macros:
        macros[name] = Macro(body, int(head[2] or len(head[4] or "") // 2), head[3])
    return end
