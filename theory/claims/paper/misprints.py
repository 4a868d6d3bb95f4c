"""Slips of print that change no verdict, as (place, correction)."""

MISPRINTS = (
    ("Section 4.3", "The reference to Figure 6 should be to Figure 1."),
    ("Theorem 4.4", "K^(2β) should be K₀^(2β)."),
    ("Table 2", "The caption omits the mispIBP columns, and the note gives neither the variances nor K₀."),
    ("Section 6 and Appendix C", "The supplement's figure is called both Figure 1 and Figure 6."),
    ("Theorem 7.1", "The norm in the radius lacks its subscript F."),
    ("Corollary 7.1", "The constant called C should be C′."),
    ("Lemma A.1", "Each norm of ZZᵀ + I has a stray closing parenthesis."),
    ("Proof of Theorem 4.2", "The event H mixes the indices i and k, and (A.3) names two different steps."),
    ("Proof of Theorems 4.3 and 4.4", "The norm lacks its subscript F."),
    ("Proof of Lemma A.2", "The centring term lacks a logarithm."),
    ("Proof of Theorem 7.1", "The first two sentences should concern Z₀Z₀ᵀ, not ZZᵀ."),
)
