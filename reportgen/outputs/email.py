"""An email: plain text, an HTML body with the key charts, and the script-free page attached."""

from __future__ import annotations

import hashlib
from datetime import datetime
from email.message import EmailMessage, MIMEPart
from email.policy import SMTP
from functools import partial
from typing import cast

from reportgen import charts
from reportgen.core.blocks import Chart
from reportgen.core.report import Report
from reportgen.outputs import html
from reportgen.outputs.digest import Digest, within
from reportgen.outputs.templating import environment

# Reserved for names that belong to nobody; the usual defaults would give away the user and the host.
NO_DOMAIN = "reportgen.invalid"
# Gmail clips a body near 102 KB, and base64 adds up to 37% to this.
BODY_LIMIT = 70_000
MOST_CHARTS = 4


def render(report: Report) -> str:
    page = html.render(report, static=True)
    pictures = charts.pngs(_key_charts(report))
    images = {f"chart-{place}@{NO_DOMAIN}": chart for place, chart in enumerate(pictures, start=1)}
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message.set_content(within(BODY_LIMIT, report, _plain_text), cte="quoted-printable")
    message.add_alternative(within(BODY_LIMIT, report, partial(_body, images=images)), subtype="html")
    body = cast(MIMEPart, message.get_body(("html",)))
    for id, chart in images.items():
        name = id.partition("@")[0] + ".png"
        body.add_related(pictures[chart], "image", "png", cid=f"<{id}>", filename=name, disposition="inline")
    attached = page.encode("utf-8", errors="replace")
    message.add_attachment(attached, "text", "html", filename="report.html", params={"charset": "utf-8"})

    # Left to the library, the boundaries and the id would be random.
    fingerprint = hashlib.sha256(attached).hexdigest()[:32]
    for place, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"=_{place}_{fingerprint}")
    message["Subject"] = _subject(Digest(report, 0, 100))
    message["From"] = f"reportgen <reportgen@{NO_DOMAIN}>"
    message["Date"] = datetime.fromisoformat(report.created)
    message["Message-ID"] = f"<{fingerprint}@{NO_DOMAIN}>"
    return message.as_bytes().decode("ascii")


def _subject(digest: Digest) -> str:
    # The library would decode an encoded word, which can hold a line break.
    title = digest.text(digest.report.title).replace("=?", "=\u200b?")
    return f"{title}: {digest.report.verdict.title}" + (" (gate failed)" if digest.gate == "failed" else "")


def _key_charts(report: Report) -> list[Chart]:
    """The first chart that is safe to share from each section: of the two top findings, and then in order."""
    first = [finding.section for finding in report.findings[:2] if finding.severity != "note"]
    sections = [report.sections[id] for id in dict.fromkeys([*first, *report.sections])]
    shareable = [[b for b in section.blocks if isinstance(b, Chart) and not b.private] for section in sections]
    drawn = charts.drawings([blocks[0] for blocks in shareable if blocks][:MOST_CHARTS])
    return [cast(Chart, chart) for chart, drawing in drawn.items() if not isinstance(drawing, charts.ChartError)]


def _plain_text(digest: Digest) -> str:
    template = environment().overlay(autoescape=False, finalize=digest.text).get_template("email.txt.j2")
    return template.render(digest=digest, report=digest.report) + (digest.url and f"Full report: {digest.url}\n")


def _body(digest: Digest, images: dict[str, Chart]) -> str:
    template = environment().get_template("email.html.j2")
    return template.render(digest=digest, report=digest.report, text=digest.text, images=images)
