from scripts import cache


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "file" / "cache")
    assert cache.cached(["a"], lambda: "first") == "first"
    assert cache.cached(["a"], lambda: "second") == "first"
    assert cache.cached(["b"], lambda: "third") == "third"
    assert capsys.readouterr().err.count("done without") == 1
