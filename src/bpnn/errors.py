"""What bpnn raises and warns about."""


class BpnnError(ValueError):
    """Bad input or settings. The message names the cause and the cure."""


class DivergenceError(BpnnError):
    """Training ran away, so there is no usable model."""


class BpnnWarning(UserWarning):
    """The job was done, but not quite as asked."""
