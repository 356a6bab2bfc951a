"""What must not happen in a tab during a `with` block."""

from contextlib import contextmanager


@contextmanager
def _heard(tab, event):
    heard = []

    def note(value):
        heard.append(value)

    tab.on(event, note)
    try:
        yield heard
    finally:
        tab.remove_listener(event, note)


@contextmanager
def no_errors(tab):
    with _heard(tab, "pageerror") as errors, _heard(tab, "console") as messages:
        yield
    errors += [message.text for message in messages if message.type == "error"]
    assert not errors, errors


@contextmanager
def kept_local(tab, site):
    with _heard(tab, "request") as requests:
        yield
    remote = [r.url for r in requests if not r.url.startswith((site, "data:"))]
    assert not remote, remote
