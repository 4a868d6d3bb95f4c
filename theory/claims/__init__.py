"""The claim record, the checks that earn verdicts, and the first paper's claims."""
