# The studies, which write to reports/. Included by the Makefile; docs/studies.md describes them.

REPORTS := study-positions study-extension study-pretrained study-paper readme-headline
STUDIES := $(REPORTS) study-coverage

study-positions: STUDY = position_methods
study-extension: STUDY = context_extension
study-pretrained: STUDY = pretrained
study-paper: STUDY = paper_tables
study-coverage: STUDY = interval_coverage
readme-headline: STUDY = headline

reports: $(REPORTS) demo-report ## Rewrite the pages of reports/ and the README's headline from data/, in seconds

study-positions: ## Compare the position methods at the ALiBi paper's lengths
study-extension: ## Which context extensions of pythia-70m use the added context
study-pretrained: ## The curse, the split and the reach of GPT-2
study-paper: ## Split the gains in the ALiBi paper's tables
study-coverage: ## Rewrite the table of coverage in docs/methods.md

# Stored dumps need no torch.
STUDY_PACKAGES = $(if $(filter --train% --score%,$(STUDY_FLAGS)),models,test)

$(STUDIES): $(BUILD)/python/libearlytok.so $(call python_for,$(STUDY_PACKAGES))
	$(RUN_PYTHON) -m analyses.$(STUDY) $(STUDY_FLAGS)

demo-report: $(BUILD)/earlytok ## Rewrite reports/demo/, the committed copy of the demo's report
	$< report $(DEMO_DUMPS) -o reports/demo

.PHONY: $(STUDIES) reports demo-report
