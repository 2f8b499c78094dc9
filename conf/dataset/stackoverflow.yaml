_target_: mrd.datasets.short_texts.stackoverflow
_partial_: true
kind: documents or point sets
