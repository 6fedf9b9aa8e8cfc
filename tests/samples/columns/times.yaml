one date that could start with its year:
  cells: [14/03/12]
  choices: [dmy, ymd]
two dates whose last numbers are only a little closer:
  cells: [14/03/12, 17/05/13]
  choices: [dmy, ymd]
last numbers that keep to a far narrower range are years:
  cells: [14/03/12, 29/05/12, 21/01/12]
  values: [2012-03-14, 2012-05-29, 2012-01-21]
first numbers in a narrow range may be days:
  cells: [14/03/12, 14/05/29, 14/01/21]
  choices: [dmy, ymd]
with a clock that varies, they are years:
  cells: ["14/03/12 09:00", "14/05/29 10:15", "14/01/21 11:30"]
  values: ["2014-03-12T09:00:00", "2014-05-29T10:15:00", "2014-01-21T11:30:00"]
unless they could be the first of each month:
  cells: ["01/03/13 09:00", "01/05/29 10:15", "01/02/21 11:30"]
  choices: [dmy, ymd, mdy]
five dates that are sorted one way only:
  cells: [13/01/28, 14/02/21, 15/03/25, 16/04/14, 17/05/19]
  values: [2013-01-28, 2014-02-21, 2015-03-25, 2016-04-14, 2017-05-19]
four are too few:
  cells: [13/01/18, 14/02/16, 15/03/17, 16/04/14]
  choices: [dmy, ymd]
sorted with the year last:
  cells: [19/01/13, 14/02/14, 17/03/15, 15/04/16, 18/05/17]
  values: [2013-01-19, 2014-02-14, 2015-03-17, 2016-04-15, 2017-05-18]
points put the year last:
  cells: [28.11.14]
  values: [2014-11-28]
a month with a number may be a day or a year:
  cells: [Oct-19, Nov-19]
  choices: [dmy, ymd]
over many months and years it is a year:
  cells: [Jan-15, Mar-16, May-17, Jul-18, Sep-19, Nov-19]
  values: [2015-01, 2016-03, 2017-05, 2018-07, 2019-09, 2019-11]
one day past twelve settles day first:
  cells: [03/04/2024, 13/04/2024]
  values: [2024-04-03, 2024-04-13]
and month first:
  cells: [03/04/2024, 04/13/2024]
  values: [2024-03-04, 2024-04-13]
the same day either way needs no question:
  cells: [03/03/2024, 04/04/2024]
  values: [2024-03-03, 2024-04-04]
the last year that is not asked about:
  cells: [25-Nov-40]
  values: [2040-11-25]
the first that is:
  cells: [25-Nov-41]
  choices: ["1941", "1969"]
a given century:
  cells: [25-Nov-41]
  answers: {century: 1900}
  values: [1941-11-25]
a zone that several places use:
  cells: ["2024-07-01 12:00:00 IST"]
  choices: [Asia/Kolkata, Europe/Dublin, Asia/Jerusalem]
a month and its year:
  cells: [03/2024, 11/2023]
  values: [2024-03, 2023-11]
eight digits under a header that speaks of days:
  header: order_date
  cells: ["25032024", "26032024"]
  values: [2024-03-25, 2024-03-26]
six digits under one:
  header: order_date
  cells: ["991231", "980630"]
  values: [1999-12-31, 1998-06-30]
six digits that are a year and a month stay a number:
  header: order_date
  cells: ["202401", "202402"]
  values: [202401, 202402]
eight digits that span three months need no header:
  cells: ["20240115", "20240215", "20240315"]
  values: [2024-01-15, 2024-02-15, 2024-03-15]
over two months they may be serial numbers:
  cells: ["20240115", "20240215"]
  values: [20240115, 20240215]
a date with its hour is no epoch:
  header: time
  cells: ["2024011512", "2024011513"]
  values: ["2024-01-15T12:00:00", "2024-01-15T13:00:00"]
an epoch under a header that ends in time:
  header: logintime
  cells: ["1710666001"]
  values: ["2024-03-17T09:00:01Z"]
but not under uptime:
  header: uptime
  cells: ["1710666001"]
  values: [1710666001]
the last word of a header is its subject:
  header: order_id_date
  cells: ["45385"]
  values: [2024-04-03]
a date's id is no date:
  header: date_id
  cells: ["45385"]
  values: [45385]
valid to date is a date:
  header: valid_to_date
  cells: ["45385"]
  values: [2024-04-03]
a lap is no clock:
  header: lap
  cells: ["1:10", "1:20"]
  type: text
a version is no date:
  header: version
  cells: [10.11.12, 10.11.13]
  type: text
case numbers are no days of the year:
  cells: [2024-101, 2024-102]
  type: text
clocks in twelve hours:
  cells: ["12:05 AM", "12:05 PM", "1 pm"]
  values: ["00:05:00", "12:05:00", "13:00:00"]
a clock with points after a date:
  cells: [2024-03-17 09.05.01]
  values: ["2024-03-17T09:05:01"]
a packed clock with milliseconds:
  cells: [2024-03-17 090501123]
  values: ["2024-03-17T09:05:01.123"]
a Chinese clock:
  cells: [2024年3月17日 下午3时05分]
  values: ["2024-03-17T15:05:00"]
a weekday that does not fit its date:
  cells: [Mon 17 March 2024]
  type: text
German month names:
  cells: [17. März 2024, 3. Mai 2024]
  values: [2024-03-17, 2024-05-03]
one misfit among five keeps the type and stops the conversion:
  cells: [2024-03-17, 2024-03-18, 2024-03-19, 2024-03-20, soon]
  type: date
  misfit_count: 1
one among four does not:
  cells: [2024-03-17, 2024-03-18, 2024-03-19, soon]
  type: text
a given format:
  cells: [17|03|2024]
  answers: {format: "%d|%m|%Y"}
  values: [2024-03-17]
a given year runs on in sorted dates:
  cells: ["Nov 20 08:00:00", "Dec 20 08:00:00", "Jan 20 08:00:00"]
  answers: {year: 2023}
  values: ["2023-11-20T08:00:00", "2023-12-20T08:00:00", "2024-01-20T08:00:00"]
a format that is given is not tried in other orders:
  cells: [03/04/2024, 05/06/2024]
  answers: {format: "%d/%m/%Y"}
  values: [2024-04-03, 2024-06-05]
a running sum is no serial date:
  header: year_to_date
  cells: ["45371", "45402", "45433"]
  values: [45371, 45402, 45433]
the end of a period is one:
  header: valid_to_date
  cells: ["45371", "45402"]
  values: [2024-03-20, 2024-04-20]
digits of an odd length are no dates, whatever the header says:
  header: start_time
  cells: ["20240317", "20240418", "20240519", "20240620", "20240721", "202408221"]
  values: [20240317, 20240418, 20240519, 20240620, 20240721, 202408221]
a day and a month alone may be a fraction or a range:
  cells: [3/14, 5/28, 11/30]
  type: text
with a clock they are a date that lacks its year:
  cells: ["03/14 09:00:00", "03/28 10:00:00"]
  answers: {year: 2023}
  values: ["2023-03-14T09:00:00", "2023-03-28T10:00:00"]
a few dates among other text do not make a column of dates:
  cells: [2024-03-17, soon, never, later, unknown yet]
  type: text
first numbers that cover a few years closely, in no order, are years:
  cells: [17/03/29, 13/05/02, 20/01/31, 14/07/09, 19/02/25, 15/11/04, 18/06/17, 16/09/12]
  values: [2017-03-29, 2013-05-02, 2020-01-31, 2014-07-09, 2019-02-25, 2015-11-04, 2018-06-17, 2016-09-12]
numbers beside many months that keep to a few years are years:
  cells: [Jan-14, Mar-15, May-16, Jul-17, Sep-18, Nov-19, Feb-14]
  values: [2014-01, 2015-03, 2016-05, 2017-07, 2018-09, 2019-11, 2014-02]
a date with an offset is not five o'clock:
  cells: ["2024-01-13-05:00", "2024-07-13-04:00"]
  choices: [text, "%Y-%m-%d-%H:%M"]
minutes that no zone has show a time of day:
  cells: ["2024-01-13-05:17", "2024-07-13-14:00"]
  values: ["2024-01-13T05:17:00", "2024-07-13T14:00:00"]
an abbreviation has the offset of its date:
  cells: ["2012-12-13 10:00 MSK", "2016-12-13 10:00 MSK"]
  values: ["2012-12-13T10:00:00+04:00", "2016-12-13T10:00:00+03:00"]
an abbreviation is that of the given zone:
  cells: ["2024-01-13 10:00 PST", "2024-01-13 10:00 EST"]
  answers: {zone: Asia/Manila}
  values: ["2024-01-13T10:00:00+08:00", "2024-01-13T10:00:00-05:00"]
an abbreviation settles the repeated hour:
  cells: ["2023-11-05 01:30 CDT", "2023-11-05 01:30 CST"]
  answers: {zone: America/Winnipeg}
  values: ["2023-11-05T01:30:00-05:00", "2023-11-05T01:30:00-06:00"]
a date of zeros is missing:
  cells: ["2024-01-02 10:00:00", "0000-00-00 00:00:00"]
  values: ["2024-01-02T10:00:00", null]
the end of a day is the start of the next:
  cells: ["2024-02-29 23:00", "2024-02-29 24:00"]
  values: ["2024-02-29T23:00:00", "2024-03-01T00:00:00"]
with no date it stays:
  cells: ["23:00", "24:00"]
  values: ["23:00:00", "24:00:00"]
no day goes on past it:
  cells: ["23:00", "24:30"]
  type: text
a leap second is kept:
  cells: ["2016-12-31 23:59:59Z", "2016-12-31 23:59:60Z"]
  values: ["2016-12-31T23:59:59Z", "2016-12-31T23:59:60Z"]
only a minute's end can have one:
  cells: ["2016-12-31 23:15:60Z"]
  type: text
a Windows FILETIME, with its marks for never:
  header: lastLogon
  cells: ["133549000021076758", "0", "9223372036854775807"]
  values: ["2024-03-14T14:26:42.1076758Z", null, null]
milliseconds after a colon are a count:
  cells: ["2024-03-14 12:57:24:5", "2024-03-14 12:57:24:231"]
  values: ["2024-03-14T12:57:24.005", "2024-03-14T12:57:24.231"]
Chinese weekdays:
  cells: [2024年3月14日星期四, 2024年3月17日星期天, 2024年3月18日周一]
  values: [2024-03-14, 2024-03-17, 2024-03-18]
Japanese weekdays:
  cells: [2024年3月17日(日), 2024年3月18日（月）, 2024年3月14日木曜日]
  values: [2024-03-17, 2024-03-18, 2024-03-14]
Korean weekdays:
  cells: [2024년 3월 14일 목요일, 2024. 3. 17. (일)]
  values: [2024-03-14, 2024-03-17]
such a weekday must fit its date too:
  cells: [2024年3月14日(金)]
  type: text
an explicit epoch takes any year:
  cells: ["86400", "-86400.5", "0"]
  answers: {format: epoch_s}
  values: ["1970-01-02T00:00:00Z", "1969-12-30T23:59:59.5Z", "1970-01-01T00:00:00Z"]
a header that is run together speaks of a date:
  header: INVOICEDT
  cells: ["45371", "45402"]
  values: [2024-03-20, 2024-04-20]
the header states the order:
  header: Paid (MM/DD/YYYY)
  cells: [03/04/2024, 05/06/2024]
  values: [2024-03-04, 2024-05-06]
dates of the same form beside them show it:
  cells: [03/04/2024, 05/06/2024]
  beside: {due: [23/04/2024, 25/06/2024]}
  values: [2024-04-03, 2024-06-05]
dates of another form do not:
  cells: [03/04/2024, 05/06/2024]
  beside: {due: [23.04.2024, 25.06.2024]}
  choices: [dmy, mdy]
a column of months beside them shows it:
  cells: [03/04/2024, 05/06/2024]
  beside: {month: [4, 6]}
  values: [2024-04-03, 2024-06-05]
the first of each month is likelier than days of January alone:
  cells: [03/01/2022, 04/01/2022, 02/01/2023]
  choices: [mdy, dmy]
a spreadsheet has converted the dates that fit its order:
  cells: [2024-03-04, 25/04/2024, 2024-05-06, 17/06/2024]
  choices: ["%Y-%d-%m or %d/%m/%Y", "%Y-%m-%d or %d/%m/%Y"]
and is told that it swapped them:
  cells: [2024-03-04, 25/04/2024]
  answers: {format: "%Y-%d-%m or %d/%m/%Y"}
  values: [2024-04-03, 2024-04-25]
