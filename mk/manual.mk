# The commands, the Python and the links of the manual. PAGES picks some pages.
PAGES ?= README.md CHANGELOG.md $(wildcard docs/*.md)
WHEAT ?= ../shared/data/wheat.csv

.PHONY: test-manual

test-manual: python-package
	PYTHONPATH=$(abspath $(PYTHON_PACKAGE)) mk/test-manual.sh $(PYTHON_BIN)/python $(abspath $(WHEAT)) $(PAGES)
