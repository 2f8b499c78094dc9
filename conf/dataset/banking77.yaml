_target_: mrd.datasets.short_texts.banking77
_partial_: true
kind: documents or point sets
