"""The links to the source come from the build's surroundings, or are left out."""

import subprocess

import pytest

from scripts import repository

ADDRESS = "https://github.com/owner/name"


@pytest.fixture(autouse=True)
def no_address(monkeypatch):
    for name in (repository.VARIABLE, "GITHUB_REPOSITORY"):
        monkeypatch.delenv(name, raising=False)


def checkout(folder, remote=None):
    subprocess.run(["git", "init", "-q", folder], check=True)
    if remote:
        subprocess.run(
            ["git", "remote", "add", "origin", remote], cwd=folder, check=True
        )
    return folder


@pytest.mark.parametrize(
    "remote",
    [
        ADDRESS,
        f"{ADDRESS}.git/\n",
        f"{ADDRESS}.git?token=secret#secret",
        "https://user:secret@github.com/owner/name.git",
        "https://se@cret@GitHub.com/owner/name",
        "git@github.com:owner/name.git",
        "ssh://git@github.com:22/owner/name.git",
    ],
)
def test_every_form_of_a_remote_gives_one_public_address(remote):
    assert repository.parse(remote) == repository.Repository(
        ADDRESS, "GitHub", f"{ADDRESS}/edit/main/", f"{ADDRESS}/issues/new?title="
    )


@pytest.mark.parametrize(
    "remote",
    [
        "",
        "/home/me/name.git",
        "../name",
        "C:/code/name",
        "file:///home/me/name",
        "git@my-alias:owner/name.git",
        "https://example.com",
        "https://example.com/$(name)",
        'https://example.com/"><b>',
        "https://user:sec/ret@example.com/name",
        "https://user:123/secret@example.com/name",
    ],
)
def test_a_remote_with_no_plain_public_page_gives_none(remote):
    assert repository.parse(remote) is None


def test_an_unknown_host_gets_no_guessed_pages():
    found = repository.parse("https://example.com:8443/group/name.git")
    assert (found.address, found.edit, found.report) == (
        "https://example.com:8443/group/name", "", "",
    )  # fmt: skip


def test_the_variable_comes_before_the_workflow_and_the_remote(tmp_path, monkeypatch):
    site = checkout(tmp_path, ADDRESS)
    assert repository.find(site).address == ADDRESS
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://example.com")
    monkeypatch.setenv("GITHUB_REPOSITORY", "a/b")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(site / "another project"))
    assert repository.find(site).address == ADDRESS
    monkeypatch.setenv("GITHUB_WORKSPACE", str(site))
    assert repository.find(site).edit == "https://example.com/a/b/edit/main/"
    monkeypatch.setenv(repository.VARIABLE, "https://gitlab.com/c/d")
    assert repository.find(site).edit == "https://gitlab.com/c/d/-/edit/main/"
    monkeypatch.setenv(repository.VARIABLE, "secret")
    with pytest.raises(
        ValueError, match=r"^TRITON_MEASURED_REPOSITORY must be \w+ \S+$"
    ):
        repository.find(site)


def test_a_copy_installed_in_another_repository_does_not_take_its_address(tmp_path):
    (checkout(tmp_path, ADDRESS) / "site-packages").mkdir()
    assert repository.find(tmp_path / "site-packages") is None


def test_a_page_links_to_the_remote_and_never_shows_its_password(project):
    checkout(project.root, "https://user:secret@github.com/owner/name.git")
    html = project.html("{{ git_clone() }}")
    assert f'href="{ADDRESS}/edit/main/docs/page.md"' in html
    assert f'href="{ADDRESS}/issues/new?title=A%20mistake%20in%20page.html"' in html
    assert f'clone<span class="w"> </span>{ADDRESS}\n' in html
    assert "secret" not in html
    assert 'data-md-component="source"' not in html  # which would call the host


def test_with_no_remote_a_page_has_no_such_links(project):
    checkout(project.root)
    html = project.html("{{ git_clone() }}")
    assert "no repository's address" in html
    assert "page-links" not in html and "md-source" not in html
