"""The example shows what it is there to show, and its one-word fix works."""

from harness import INDEXER, SYSTEM_VERSION, build, gcblame, record


def test_the_top_allocator_is_innocent_and_replace_cures_the_culprit(tmp_path):
    before = record(tmp_path, build(SYSTEM_VERSION, *INDEXER), name="before.gcb")
    culprit = gcblame("report", "--editor", "--top", 1, before.path).stdout
    assert culprit.startswith("index.ml:14:")
    largest = max(before.report["lines"], key=lambda row: row["minor_words"])
    assert largest["function"].startswith("Score.weigh") and largest["share_of_gc"] < 0.1

    (index,) = [source for source in INDEXER if source.name == "index.ml"]
    fixed = tmp_path / index.name
    fixed.write_text(index.read_text().replace("Hashtbl.add", "Hashtbl.replace"))
    sources = [fixed if source == index else source for source in INDEXER]
    after = record(tmp_path, build(SYSTEM_VERSION, *sources), name="after.gcb")
    assert after.stdout == before.stdout
    assert after.report["totals"]["promoted_words"] < before.report["totals"]["promoted_words"] / 3
