"""A proof, by computer, of bounds on the minimax constant. See docs/mathematics/proof.md.

A referee need read only the first three files, which import no solver.

    certificate.py  the numbers that the search proposes
    balls.py        polynomials, integrals and suprema in ball arithmetic
    check.py        the bounds that a certificate proves
    search.py       finds a certificate, in floating point; nothing rests on it
    prove.py        joins them, and reads and writes the certificate's file
"""
