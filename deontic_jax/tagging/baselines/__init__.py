"""The taggers that NormMark is compared with."""
