from scripts.search import words
from scripts.search.sections import sections_of

PAGE = """
<h1 id="top">Words</h1><p>An opening.</p>
<table><tr><td>it is slow</td><td><a href="../b.html#why">a cause</a></td></tr></table>
<h2 id="w">W<a class="headerlink" href="#w">¶</a></h2>
<dl><dt id="warp">warp</dt><dd>32 <em>threads</em>.</dd></dl>
<h2 id="loads">Loads</h2>
<dl><dt><code>tl.load(p)</code></dt><dd>Reads.</dd></dl>
<pre><code>x = 1</code></pre><p data-search-exclude>A label.</p>
<h3 id="masks">Masks</h3><ul><li><p>Once.</p></li></ul>
"""


def test_a_page_is_cut_at_its_headings_and_terms():
    top, warp, loads, masks = sections_of("in/a.html", "Its name in the menu", PAGE)
    assert (top.address, top.title) == ("in/a.html", "Words")
    assert top.links == [("b.html#why", "it is slow a cause")]
    assert (warp.address, warp.above) == ("in/a.html#warp", ["Words"])
    assert warp.lines == ["32 threads."]
    assert (loads.defines, loads.code) == (["tl.load(p)"], ["x = 1"])
    assert loads.lines == ["tl.load(p): Reads."]
    assert (masks.above, masks.lines) == (["Words", "Loads"], ["Once."])


def test_one_name_is_one_term_however_it_is_written():
    written = ["layer_norm", "the layer norms", "LayerNorm", "layer-norm"]
    assert len({words.whole(name) for name in written}) == 1


def test_a_stop_word_counts_inside_a_name_and_a_flag_keeps_its_dashes():
    assert words.words("Where is tl.where, or --quick?") == ["tl", "where", "--quick"]


def test_each_synonym_can_be_a_term():
    for group in words.LISTS["synonyms"]:
        assert {len(words.singles(phrase)) for phrase in group} <= {1, 2}, group
