# The Python wheel. Included by the Makefile.

# auditwheel runs patchelf, which lies beside it.
wheel: all $(call python_for,wheel) ## Build a wheel in dist/ that carries its native libraries
	rm -rf $(BUILD)/wheel
	BUILD=$(BUILD) $(PYTHON) -m hatchling build -t wheel -d $(BUILD)/wheel
	PATH="$$(dirname "$$(command -v $(PYTHON))"):$$PATH" \
	    $(PYTHON) -m auditwheel repair -w $(DIST) $(BUILD)/wheel/*.whl

.PHONY: wheel
