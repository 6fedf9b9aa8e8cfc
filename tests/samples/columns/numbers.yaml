two groups settle the mark:
  cells: ["1,250", "1,250,000"]
  values: [1250, 1250000]
two decimals settle it too:
  cells: ["1,250", "3,75"]
  values: [1.25, 3.75]
a lone comma:
  cells: ["1,250", "3,750"]
  choices: [., ","]
a lone point beside a decimal comma:
  cells: ["1.250", "3.750"]
  beside: {y: ["0,5", "2,25"]}
  choices: [., ","]
a lone point in a latitude:
  header: lat
  cells: ["51.507", "48.857"]
  values: [51.507, 48.857]
a unit on most values:
  cells: [$5, $6, "7"]
  values: [5, 6, 7]
a percentage of nothing needs no sign:
  cells: [5%, "0", 12%]
  values: [5, 0, 12]
two signs are no number:
  cells: ["-5-", "-6-"]
  type: text
a bracket that does not close is none:
  cells: ["(5", "(6"]
  type: text
a unit on both sides is none:
  cells: [$5$, $6$]
  type: text
one padded value makes codes of all:
  cells: ["12", "13", "14", "15", "16", "017"]
  type: text
numbers under a header that says version:
  header: version
  cells: ["1.2", "1.3"]
  type: text
the same elsewhere:
  cells: ["1.2", "1.3"]
  values: [1.2, 1.3]
signed amounts are not dialled:
  cells: ["+12345678", "-12345679"]
  values: [12345678, -12345679]
nine in ten:
  cells: ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16", "17", "18", few, many]
  type: integer
  misfit_count: 2
fewer than that:
  cells: ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15", "16", "17", few, many]
  type: text
nothing but markers:
  cells: [NA, "-"]
  type: text
a given type:
  cells: ["1", "2"]
  answers: {type: text}
  type: text
a given boolean:
  cells: ["1", "0"]
  answers: {type: boolean}
  values: [true, false]
one word of a pair:
  cells: ["yes", "yes"]
  values: [true, true]
a third letter is a third category:
  cells: [Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, U, U]
  type: text
one other letter among many yes and no is a stray value:
  cells: [Y, N, Y, N, Y, N, Y, N, Y, N, Y, U]
  type: boolean
  misfit_count: 1
a second makes it a third category:
  cells: [Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, Y, N, U, U]
  type: text
a pair of numbers around a comma is not split:
  cells: ["12,5", "7,25", "1.5,3", "2.25,8", "3.5,1"]
  type: text
  parts: []
a stray number among yes and no:
  cells: [yes, no, yes, no, yes, no, yes, no, yes, no, yes, no, yes, no, yes, no, yes, no, "7"]
  type: boolean
  misfit_count: 1
