"""The tethered-ball assay, its analysis, reports and videos."""
