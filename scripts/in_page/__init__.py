"""The build steps that let a reader run kernels in the page.

`packages` fetches what the browser needs, `runtime` adds our own code to that, and
`trial` runs a script on the result, under Node. `listings` uses it to decide which
blocks get a control, and `build` holds what lasts for one build.
"""
