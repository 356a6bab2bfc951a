from snippets.running.script import *
