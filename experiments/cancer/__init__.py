"""The breast cancer study of section 6 and appendix C."""
