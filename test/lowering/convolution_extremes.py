# RUN: %python %s 7
"""Empty sizes, no spatial axes and rare types, with and without groups of one feature.

An argument of N takes only every Nth case.
"""

import sys

from convolution_cases import OPERANDS, Axis, Case, verify

PLAIN = "lmhlo.convolution"
cases = []
for inputs, groups in [(1, 4), (12, 1)]:
    for op in list(OPERANDS)[1:5]:
        for axis in (Axis(0, 2, 1, 2, 1), Axis(2, 4, 1, 0, 1), Axis(3, 2, 2, -3, 4)):
            cases.append(Case(op, "f16", 2, inputs, inputs, [axis], groups))
        cases.append(Case(op, "f32", 0, inputs, inputs, [Axis(5, 3)], groups))
        cases.append(Case(op, "f32", 2, 0, inputs, [Axis(5, 3)], groups))
    for element, result in [("f8E4M3FN", "f16"), ("ui8", "ui8"), ("i16", "i64"), ("f16", "f64")]:
        cases.append(Case(PLAIN, element, 2, inputs, inputs, [Axis(9, 3)], groups, result=result))
        cases.append(Case(PLAIN, element, 1, 3, inputs, [Axis(9, 7)], 1, groups, result=result))
    cases.append(Case(PLAIN, "complex<f32>", 2, inputs, inputs, [Axis(9, 3)], groups))
sys.exit(verify(dict(list(enumerate(cases))[:: int(sys.argv[1])]), "--device=cpu") > 0)
