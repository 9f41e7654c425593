"""The patient scoreboard: tumour shares against purity that was measured from DNA."""
