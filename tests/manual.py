"""The README and docs/ as data: code blocks, links and headings."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from conftest import ROOT

FENCED = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)


@dataclass
class Block:
    place: str
    language: str
    marks: dict[str, str]
    text: str

    @property
    def is_shell(self):
        return self.language in ("sh", "console")

    @property
    def commands(self):
        text = self.text.replace("\\\n", "")
        if self.language == "sh":
            return text
        return "".join(re.findall(r"^\$ (.*\n)", text, re.MULTILINE))

    @property
    def output(self):
        """What the block says will be printed. A program says so in comments: // 1, not 0"""
        if self.language == "console":
            return re.sub(r"^\$ .*\n", "", self.text.replace("\\\n", ""), flags=re.MULTILINE)
        if self.language == "text":
            return self.text
        return "".join(f"{got}\n" for got in re.findall(r"(?://|#) (\S+), not \S+\n", self.text))


@dataclass
class Page:
    path: Path

    def __str__(self):
        return str(self.path.relative_to(ROOT))

    @property
    def blocks(self):
        text = self.path.read_text()
        for found in FENCED.finditer(text):
            indent, fence, body = found.groups()
            language, *marks = shlex.split(fence) or [""]
            line = text.count("\n", 0, found.start()) + 1
            body = re.sub(f"^{indent}", "", body, flags=re.MULTILINE)
            yield Block(f"{self}:{line}", language, dict(m.split("=", 1) for m in marks), body)

    @property
    def prose(self):
        return FENCED.sub("", self.path.read_text())

    @property
    def code_spans(self):
        return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    @property
    def links(self):
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", self.prose))

    @property
    def anchors(self):
        """As GitHub makes them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-") for text in headings}


PAGES = [Page(path) for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]]
