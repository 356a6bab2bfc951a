"""What only the page needs, to run the simulator and the judge in a browser.

WebAssembly has NumPy, but neither torch nor Triton's C++ part. `tensors` stands in for
the one and `libtriton` for the other, over the same `memory`. `start` puts them in
place, and `entry` answers the page's requests.
"""
