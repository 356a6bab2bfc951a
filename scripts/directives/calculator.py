"""The strides calculator's form. docs/assets/strides-calculator.js makes it work."""

from scripts.directives import Block, Page, directive

FORM = """\
<form class="strides-calculator" aria-label="Strides calculator" autocomplete="off"
 hidden>
<div class="actions">
<div class="action"><button name="start">Start</button>
<label>with shape <input name="shape" value="3, 4"></label></div>
<div class="action"><button name="transpose">Transpose</button>
<label>dims <input name="first" value="0"></label>
<label>and <input name="second" value="1"></label></div>
<div class="action"><button name="slice">Slice</button>
<label>dim <input name="along" value="1"></label>
<label>by <input name="range" value="::2"></label></div>
<div class="action"><button name="expand">Expand</button>
<label>to <input name="copies" value="2"> copies</label></div>
<div class="action"><button name="undo">Undo</button></div>
</div>
<p data-part="problem" role="alert"></p>
<div aria-live="polite">
<p><code data-part="code"></code></p>
<p class="facts"><span>shape <b data-part="shape"></b></span>
<span>strides <b data-part="strides"></b></span>
<span>starts at <b data-part="start"></b></span>
<span>contiguous <b data-part="contiguous"></b></span></p>
</div>
<p class="label">The view. Each element shows its place in memory.</p>
<div data-part="view" tabindex="0" role="group" aria-label="The view"></div>
<p class="label">Memory, which never changes. The view reaches the tinted elements.</p>
<div data-part="memory"></div>
</form>
<noscript><p>The calculator needs JavaScript. In Python, print
<code>view.stride()</code> as above.</p></noscript>"""


@directive
def strides_calculator(page: Page) -> Block:
    """Pick a shape, then transpose, slice or expand it."""
    return Block(FORM)
