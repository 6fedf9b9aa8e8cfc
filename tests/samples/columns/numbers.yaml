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
a code keeps its last zero:
  header: ICDCODE
  cells: ["250.00", "401.10"]
  type: text
a code that has lost nothing yet is asked about:
  header: cause_code
  cells: ["60.88", "7"]
  choices: [text, decimal]
so is an id with nothing but zeros after its point:
  header: id
  cells: ["250.00", "401.00"]
  choices: [integer, text]
ids that a data frame wrote as floats are numbers:
  header: id
  cells: ["250.0", "401.0"]
  values: [250, 401]
a header that only starts with code is over numbers:
  header: code_coverage
  cells: ["50.10", "75.25"]
  values: [50.1, 75.25]
a unit of measure:
  cells: ["12,5kg", "13,6 kg", "0"]
  values: [12.5, 13.6, 0]
two units are text, and not cut at the comma:
  cells: ["12,5kg", "13,6g", "1,2kg"]
  parts: []
a figure with no unit may be in another:
  cells: [2kg, 3kg, "500"]
  type: text
one letter is a unit after a blank:
  cells: [12 m, 13 m]
  values: [12, 13]
with no blank it is not:
  cells: [1980s, 1990s]
  type: text
a colon and MM mark missing figures:
  cells: ["1.5", ":", MM, "2"]
  values: [1.5, null, null, 2]
letters for thousands and millions are no flags:
  cells: [5 k, "20", 7 m]
  type: text
what every figure has is no flag:
  cells: [5 ea, 20 ea]
  type: text
a house number has no flag:
  header: house_no
  cells: ["12", 12 b, "14"]
  type: text
debits and credits are asked about:
  cells: [12.50 DR, "1,019.75 CR"]
  choices: [DR, CR, text]
the answer gives the sign:
  cells: [12.50 DR, "1,019.75CR", 0.00 Dr]
  answers: {negative: DR}
  values: [-12.5, 1019.75, 0]
beside bare amounts only the marked ones can be negative:
  cells: ["12.50", 19.75 CR]
  choices: [CR, text]
a type override takes leading zeros:
  cells: ["09", "10"]
  answers: {type: integer}
  values: [9, 10]
a type override holds for a column of markers:
  cells: [NA, NA]
  answers: {type: integer}
  values: [null, null]
a neighbour shows that the comma groups:
  cells: ["14", "1,131"]
  beside: {charge: ["$1,153,210.53", "$12.50"]}
  values: [14, 1131]
a neighbour shows that the comma is decimal:
  cells: ["14", "1,131"]
  beside: {charge: ["3,5", "12,05"]}
  values: [14, 1.131]
one that may hold lists does not:
  cells: ["3,400", "1,250"]
  beside: {sizes: ["8,10", "10,12"]}
  choices: [".", ","]
a measure with last zeros is no version:
  header: ERA
  cells: ["4.5", "4.50", "3.07", "10.5"]
  values: [4.5, 4.5, 3.07, 10.5]
