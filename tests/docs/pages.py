"""The manual's pages, and the fenced blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

FENCED = re.compile(
    r"^(?P<excuse><!-- not run: .+ -->\n)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```\n"
    r"(?:\nIt prints:\n\n```text\n(?P<output>(?s:.*?))^```\n)?",
    re.M,
)


@dataclass
class Block:
    page: Path
    line: int
    language: str
    code: str
    output: str | None

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks_to_run(page):
    text = page.read_text()
    for found in FENCED.finditer(text):
        if not found["excuse"]:
            line = text.count("\n", 0, found.start("code")) + 1
            yield Block(page, line, found["language"], found["code"], found["output"])


def prose(page):
    return FENCED.sub("", page.read_text())
