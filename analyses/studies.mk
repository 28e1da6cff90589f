# The studies, which write to reports/. Included by the Makefile; docs/studies.md describes them.

STUDIES := study-positions study-paper study-pretrained

study-positions: STUDY = position_methods
study-paper: STUDY = paper_tables
study-pretrained: STUDY = pretrained

study-positions: ## Train, score and compare the position methods; takes an hour
study-paper: ## Split the gains in the ALiBi paper's tables
study-pretrained: ## The curse, the split and the reach of GPT-2

$(STUDIES): $(BUILD)/libearlytok.so $(call python_for,models)
	$(RUN_PYTHON) -m analyses.$(STUDY) $(STUDY_FLAGS)

study-coverage: $(BUILD)/libearlytok.so $(call python_for,test) ## Rewrite the table of coverage in docs/methods.md
	$(RUN_PYTHON) -m analyses.interval_coverage $(STUDY_FLAGS)

demo-report: $(BUILD)/earlytok ## Rewrite reports/demo/, the committed copy of the demo's report
	$< report $(DEMO_DUMPS) -o reports/demo

.PHONY: $(STUDIES) study-coverage demo-report
