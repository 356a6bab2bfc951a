from types import SimpleNamespace

import markdown

from scripts import rebuilding


def test_the_same_code_in_another_fence_is_coloured_for_that_fence():
    fences = ["python", "text", "{.python .output}", '{.python title="a"}', "python"]
    text = "".join(f"```{fence}\nx = 1\n```\n\n" for fence in fences)
    plain = markdown.markdown(text, extensions=["pymdownx.superfences", "attr_list"])
    rebuilding.remember_colouring()
    again = markdown.markdown(text, extensions=["pymdownx.superfences", "attr_list"])
    assert again == plain


def test_a_page_is_rendered_again_when_it_or_the_code_around_it_changes():
    renders = []

    def build(text, surroundings):
        page = SimpleNamespace(url="b.html", markdown=text)

        def render(config, files):
            renders.append(text + surroundings)
            vars(page).update(dict.fromkeys(rebuilding.RENDERED, renders[-1]))

        page.render = render
        rebuilding.remember_rendering(page, surroundings)
        page.render(None, None)
        return page.content

    assert [build(*one) for one in ("a1", "a1", "b1", "b2")] == ["a1", "a1", "b1", "b2"]
    assert renders == ["a1", "b1", "b2"]
