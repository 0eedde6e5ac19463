import reportgen
from reportgen.assembly.sections import section_of
from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from reportgen.study import Study


def section(analyzer, source, **options):
    """One analyzer's section, without the cost of the others."""
    found = section_of(analyzer.ANALYZER, Study(load_run(source, Settings(**options))))
    assert found.status != "failed", found.reason
    return found


def ids(found):
    return [finding.id for finding in found.findings]


def page_of(source, folder, **options):
    reportgen.build(source, **options).save(folder / "page.html", folder / "page.json")
    return (folder / "page.html").read_text(encoding="utf-8") + (folder / "page.json").read_text(encoding="utf-8")


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
