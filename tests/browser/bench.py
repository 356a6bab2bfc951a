"""Drive an editor as a reader does."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.test_site import VIOLATIONS

PATIENCE = 180_000  # milliseconds: a busy machine is slow to start Python
ASK = """async (request) => {
  const { ask } = await import(new URL('assets/run/python.js', location));
  let output = '';
  const reply = await ask(request, (news) => { output += news.output ?? ''; });
  return { ...reply, output, figure: reply.figure.includes('data-trace=') };
}"""


class Bench:
    def __init__(self, tab):
        self.tab, self.box = tab, tab.locator(".bench:visible")
        self.editor = self.box.get_by_role("textbox", name="Python source")
        self.status = self.box.locator(".bench-status")
        self.result = self.box.locator(".bench-result")
        self.editor.wait_for(timeout=PATIENCE)

    def press(self, name):
        self.box.get_by_role("button", name=name, exact=True).click()

    def finished(self):
        """The status, once the run is over."""
        expect(self.box).to_have_class("bench", timeout=PATIENCE)
        return self.status.inner_text()

    def run(self, source):
        self.editor.fill(source)
        self.editor.press("Control+Enter")
        status = self.finished()
        assert self.editor.input_value() == source
        return status

    def text(self, kind):
        return self.result.locator(f"pre.{kind}").text_content()

    def assert_accessible(self):
        """In the dark at a phone's width, and then in the light at a desk's."""
        self.tab.evaluate(Axe().axe_script)
        check = VIOLATIONS.replace("axe.run(", "axe.run('.bench:not([hidden])', ")
        for scheme, width in (("slate", 375), ("default", 1280)):
            self.tab.set_viewport_size({"width": width, "height": 800})
            self.tab.evaluate("s => document.body.dataset.mdColorScheme = s", scheme)
            self.tab.evaluate("document.getAnimations().forEach(one => one.finish())")
            assert self.tab.evaluate("document.documentElement.scrollWidth") <= width
            assert not [
                (found["id"], found["nodes"][0])
                for found in self.tab.evaluate(check)
                if found["impact"] in ("serious", "critical")
            ]
