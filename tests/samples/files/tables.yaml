a blank last cell after a new gap means that the row has shifted:
  input: |
    id,part,kind,note
    1,bolt,hex,
    2,nut,wing,
    3,,rail,long,
    4,pin,split,spare
    5,cap,round,spare
  failed: ["3,,rail,long,"]
  records: 5
a value pushed into a last cell that was empty means the same:
  input: |
    id,part,kind,note
    1,bolt,hex,spare
    2,nut,wing,
    3,rail,long,steel,
    4,pin,split,spare
    5,cap,round,spare
  failed: ["3,rail,long,steel,"]
a delimiter at the end of one row is harmless:
  input: |
    id,part,cost
    1,bolt,0.5
    2,nut,0.25,
    3,rail,4.5
  rows: [[1, bolt, 0.5], [2, nut, 0.25], [3, rail, 4.5]]
a delimiter at the end of every row is padding:
  input: |
    id,part,
    1,bolt,
    2,nut,
  names: [id, part]
many long rows keep their cells:
  input: |
    id,part
    1,bolt
    2,nut,wing
    3,rail
    4,pin,split
    5,cap
    6,lid
    7,rod
  source: {long_rows: keep}
  records: 7
  asks: [null]
a title, a gap and a footer:
  input: |
    Stock on hand,,
    Depot north,,
    ,,
    part,count,cost
    bolt,40,0.5
    nut,25,0.25
    ,,
    Total,65,0.75
  rows: [[bolt, 40, 0.5], [nut, 25, 0.25]]
  set_aside: [title, title, total]
labels in a title block:
  input: |
    Account:;4711
    Period:;March
    day;text;sum
    25.03.2024;Rent;1,50
    26.03.2024;Tea;2,50
  names: [day, text, sum]
  set_aside: [title, title]
a title with commas in it:
  input: |
    Stock, by part, on hand
    part,count,cost,depot,shelf
    bolt,40,0.5,north,3
    nut,25,0.25,south,4
    pin,12,0.75,south,9
  names: [part, count, cost, depot, shelf]
  set_aside: [title]
a total between records is a record:
  input: |
    firm,staff,sites
    Alder,40,2
    Total,25,
    Cedar,12,1
  records: 3
a remark under the table:
  input: |
    part,count
    bolt,40
    nut,25
    Source: the stock system
  records: 2
  set_aside: [footer]
a row of units:
  input: |
    part,mass,length
    ,kg,mm
    bolt,0.5,40
    nut,0.25,12
  names: [part, mass kg, length mm]
names for groups of columns:
  input: |
    ,north,,south,
    part,in,out,in,out
    bolt,1,2,3,4
    nut,5,6,7,8
  names: [part, north in, north out, south in, south out]
no name over the row labels:
  input: |
    ,in,out
    bolt,1,2
    nut,5,6
  names: [column_1, in, out]
months across the top:
  input: |
    depot,2024-01,2024-02,2024-03
    north,14,15,16
    south,24,25,26
  names: [depot, 2024-01, 2024-02, 2024-03]
years in every row are no header:
  input: |
    north,2019,2020
    south,2018,2021
    east,2017,2022
  source: {header_rows: 0}
codes of one shape have no header:
  input: |
    AB-12,XK-7
    CD-34,XL-8
    EF-56,XM-9
  source: {header_rows: 0}
a first row that comes again below is a record:
  input: |
    north,open
    south,open
    north,closed
  source: {header_rows: 0}
a sparse first record with no header:
  input: |
    1,,,
    2,bolt,40,0.5
    3,nut,25,0.25
    4,pin,12,0.75
  records: 4
a header that comes again in another order:
  input: |
    id,part,cost
    1,bolt,0.5
    2,nut,0.25

    cost,id,part
    4.5,3,rail
  last: {id: 3, part: rail, cost: 4.5}
  set_aside: [repeated header]
a second table of the same width:
  input: |
    id,count,cost
    1,40,0.5
    2,25,0.25

    depot,town,keeper
    north,Leeds,stores
  records: 2
  set_aside: [another table, another table]
aligned columns under a rule:
  input: |
    Part        Count   Cost
    ----------  -----  -----
    hex bolt       40   0.50
    wing nut        5  12.25
  rows: [[hex bolt, 40, 0.5], [wing nut, 5, 12.25]]
  set_aside: [rule]
aligned columns whose names have blanks:
  input: |
    Part name     Units in stock   Last order
    hex bolt      40               2024-03-17
    wing nut      5                2024-03-18
    rail          12               2024-03-19
  names: [Part name, Units in stock, Last order]
aligned columns with commas in their values:
  input: |
    Part            Count    Cost
    bolt, hex          40    0.50
    nut, wing           5   12.25
    rail, long         12    4.50
  source: {format: fixed}
  first: {Part: "bolt, hex", Count: 40}
aligned columns with no header:
  input: |
    hex bolt     40    0.50
    wing nut      5   12.25
    rail         12    4.50
  rows: [[hex bolt, 40, 0.5], [wing nut, 5, 12.25], [rail, 12, 4.5]]
aligned columns under a title:
  input: |
    Stock on hand

    Part        Count   Cost
    hex bolt       40   0.50
    wing nut        5  12.25
  names: [Part, Count, Cost]
  set_aside: [title]
aligned columns with a time in each row:
  input: |
    Seen                  Sensor   Level
    2024-03-17 09:00:00   tank 1    0.50
    2024-03-17 09:05:00   tank 2   12.25
  first: {Seen: "2024-03-17T09:00:00", Sensor: tank 1, Level: 0.5}
a table in Markdown:
  input: |
    | part | count |
    |------|-------|
    | bolt | 40    |
    | nut  | 25    |
  last: {part: nut, count: 25}
  set_aside: [rule]
a name that stands four times is numbered on:
  input: |
    n,n,n,n,id
    1,2,3,4,5
  names: [n, n_2, n_3, n_4, id]
a short line of title stays title above a wide table of words:
  input: |
    Stores,north
    part,kind,colour,shelf,state,maker
    bolt,hex,grey,upper,new,works
    nut,wing,blue,lower,new,works
  names: [part, kind, colour, shelf, state, maker]
  set_aside: [title]
a header that lacks a cell is still the header, below a title:
  input: |
    Readings

    id,low
    1,2.5,3.5,4.5,5.5
    2,3.5,4.5,5.5,6.5
    3,4.5,5.5,6.5,7.5
  names: [id, low, column_3, column_4, column_5]
  set_aside: [title]
  asks: [null]
a header that is repeated in a table of words:
  input: |
    part,kind
    bolt,hex
    part,kind
    nut,wing
  rows: [[bolt, hex], [nut, wing]]
  set_aside: [repeated header]
a header that is repeated in one column of numbers:
  input: "count\n4\n7\ncount\n9\n"
  rows: [[4], [7], [9]]
  set_aside: [repeated header]
a total with fewer cells than the records:
  input: |
    part,kind,count
    bolt,hex,4
    nut,wing,7
    Total,,11
  rows: [[bolt, hex, 4], [nut, wing, 7]]
  set_aside: [total]
a maker that is called Total:
  input: |
    maker,kind,count
    Works,hex,4
    Mills,wing,7
    Total,oil,9
  records: 3
aligned columns down to the last line:
  input: |
    part    count
    bolt    4
    washer  700
  source: {format: fixed, skip_rows: 0}
  rows: [[bolt, 4], [washer, 700]]
aligned columns of a header and one row:
  input: |
    part    count   shelf
    washer  700     upper
  rows: [[washer, 700, upper]]
aligned text with a blank at the same place in every value:
  input: |
    ID  Full title   Count
    1   bolt steel   4
    2   rail brass   7
    3   hook alloy   9
  names: [ID, Full title, Count]
a header of two rows below a long title:
  input: |
    Stores
    North region
    Stock list
    For the year

    part,weight,length
    ,kg,cm
    bolt,1,20
    nut,2,30
  names: [part, weight kg, length cm]
  set_aside: [title, title, title, title]
a name in the middle row spans columns only within its group:
  input: |
    ,North,,South,
    ,sold,,,kept
    part,new,used,new,used
    bolt,1,2,3,4
    nut,5,6,7,8
  query: {header_rows: 3, skip_rows: 0}
  names: [part, North sold new, North sold used, South new, South kept used]
a header that names half of the columns of words:
  input: |
    Stock

    part,kind,colour
    bolt,hex,grey,upper,new,works
    nut,wing,blue,lower,new,works
    pin,split,grey,upper,new,works
  first: {part: bolt, column_6: works}
  set_aside: [title]
  asks: [null]
a header that names two of three columns of words:
  input: |
    Stock

    part,kind
    bolt,hex,grey
    nut,wing,blue
    pin,split,grey
  first: {part: bolt, column_3: grey}
  set_aside: [title]
  asks: [null]
a title with a comma above four columns of words:
  input: |
    Stores,north
    part,kind,colour,shelf
    bolt,hex,grey,upper
    nut,wing,blue,upper
  names: [part, kind, colour, shelf]
  set_aside: [title]
