"""`mrd-compare`: reading two samples of one kind, and showing what `mrd.compare` found."""
