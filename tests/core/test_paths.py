import pytest

from reportgen.core.paths import PathHider


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/alice/glove.txt", "…/glove.txt"),
        ("/Users/alice/models/bert-base/", "…/bert-base"),
        ("/home/alice", "(path 1)"),
        ("/home/alice.smith/Smith_v2.bin", "(path 1)"),
        ("/scratch/alice", "(path 1)"),
        ("/alice", "(path 1)"),
        (r"C:\Users\Alice O'Neil\data.csv", "…/data.csv"),
        ("d:/work/alice", "(path 1)"),
        (r"\\alice-pc\share\x.pt", "…/x.pt"),
        ("//alice-pc/share/x.pt", "…/x.pt"),
        ("~alice/x.pt", "…/x.pt"),
        ("~alice", "(path 1)"),
        ("~/alice", "(path 1)"),
        ("file:///srv/alice/x.pt", "…/x.pt"),
        ("sqlite:////srv/alice/study", "(path 1)"),
        ("../../home/alice/x.pt", "../..…/x.pt"),
        ("Memory(location=/srv/Alice Smith/cache)", "Memory(location=(path 1))"),
        (r"Embed(path=WindowsPath('C:\\Users\\alice\\a.vec'), dim=3)", "Embed(path=WindowsPath('…/a.vec'), dim=3)"),
        ("['/srv/alice/a/x.csv', '/srv/alice/b/x.csv']", "['…/x.csv', '…/x.csv (2)']"),
        ("cache:/srv/alice/x", "cache:(path 1)"),
    ],
)
def test_a_path_gets_a_stand_in(text, shown):
    assert PathHider()(text) == shown


@pytest.mark.parametrize(
    "text",
    ["google/vit-base", "a/b/c", "1/3", "./out/run/1", "https://example.com/a/b", "y ~ a / b", r"(?u)\b\w\w+\b", "~5"],
)
def test_other_text_is_left_alone(text):
    assert PathHider()(text) == text


def test_stand_ins_are_equal_only_for_equal_paths():
    paths = ["/home/alice/x.pt", "/home/bob/x.pt", "/home/alice", "/home/bob", "/home/alice/x.pt"]
    assert [*map(PathHider(), paths)] == ["…/x.pt", "…/x.pt (2)", "(path 1)", "(path 2)", "…/x.pt"]
