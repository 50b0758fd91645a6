"""One self-contained HTML file. All text is escaped, and the page may load nothing and run nothing."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from hicu.errors import HicuError, import_extra
from hicu.io.storage import replacing_file

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2530; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dbe1 }
p { max-width: 48rem; color: #46525f }
img { max-width: 100%; height: auto }
.wide { overflow-x: auto }
table { border-collapse: collapse; margin: 0.75rem 0 }
th, td { padding: 0.25rem 0.75rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e6eaee }
.figure { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); gap: 0 1.5rem }
.cards h3 { font-size: 1em; margin-bottom: 0.25rem; overflow-wrap: anywhere }
.bar { background: linear-gradient(#b9d3ea, #b9d3ea) no-repeat; margin: 2px 0; padding: 0 0.3rem; display: flex;
  justify-content: space-between; overflow-wrap: anywhere }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def check_report(path: Path) -> None:
    """Refuse before any work is done."""
    import_extra("matplotlib", "report")
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise HicuError(f"{path}: a report is a web page. Choose a name that ends in .html.")


def shown(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)


class Page:
    def __init__(self, title: str) -> None:
        self._title, self._parts = escape(title), list[str]()

    def section(self, heading: str, words: str = "") -> None:
        self._parts.append(f"<h2>{escape(heading)}</h2>")
        self.say(words)

    def say(self, words: str) -> None:
        if words:
            self._parts.append(f"<p>{escape(words)}</p>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        body = list(rows)
        figures = [not any(isinstance(row[column], str) for row in body) for column in range(len(header))]

        def line(tag: str, row: Sequence[Any]) -> str:
            opening = (f'<{tag} class="figure">' if right else f"<{tag}>" for right in figures)
            return (
                "<tr>" + "".join(f"{o}{escape(shown(v))}</{tag}>" for o, v in zip(opening, row, strict=True)) + "</tr>"
            )

        lines = "\n".join([line("th", header), *(line("td", row) for row in body)])
        self._parts.append(f'<div class="wide"><table>\n{lines}\n</table></div>')

    def records(self, columns: Mapping[str, str], records: Iterable[Mapping[str, Any]]) -> None:
        """`columns` maps the records' keys to headings."""
        self.table(list(columns.values()), ([record[key] for key in columns] for record in records))

    def fields(self, names: Mapping[str, str], record: Mapping[str, Any]) -> None:
        self.table(("Measure", "Value"), ((name, record[key]) for key, name in names.items() if key in record))

    def bars(self, groups: Mapping[str, Sequence[tuple[str, float]]]) -> None:
        """Under each heading, names with their shares."""

        def bar(name: str, share: float) -> str:
            cells = f"<span>{escape(name)}</span><span>{share:.0%}</span>"
            return f'<div class="bar" style="background-size: {share:.0%} 100%">{cells}</div>'

        cards = (
            f"<div><h3>{escape(name)}</h3>{''.join(bar(*one) for one in shares)}</div>"
            for name, shares in groups.items()
        )
        self._parts.append(f'<div class="cards">{"".join(cards)}</div>')

    def figure(self, figure: Any, description: str) -> None:
        figure.savefig(image := io.BytesIO(), format="png", dpi=160, metadata={"Software": None})
        data, width = base64.b64encode(image.getvalue()).decode(), round(96 * figure.get_figwidth())
        self._parts.append(f'<img alt="{escape(description)}" width="{width}" src="data:image/png;base64,{data}">')

    def write(self, path: Path) -> None:
        head = (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{self._title}</title>\n<style>{_STYLE}</style>\n<h1>{self._title}</h1>"
        )
        with replacing_file(path) as draft:
            draft.write_text("\n".join([head, *self._parts, "</html>\n"]), "utf-8", errors="replace")
