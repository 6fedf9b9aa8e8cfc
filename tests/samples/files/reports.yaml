subtotals and a grand total:
  input: |
    region,item,qty
    North,bolt,10
    North,nut,25
    North,Total,35
    South,bolt,7
    South,Total,7
    Grand Total,,42
  rows: [[North, bolt, 10], [North, nut, 25], [South, bolt, 7]]
  set_aside: [total, total, total]
a total with all its cells, in another language and notation:
  input: "Artikel;Betrag\nSchraube;1.200,50\nMutter;25,25\nSumme;1.225,75\n"
  records: 2
  set_aside: [total]
a firm called Total does not add up:
  input: "firm,sales\nAlder,10\nBirch,25\nTotal,31\n"
  last: {firm: Total, sales: 31}
a total of rounded figures:
  input: "area,share\nAlder,3333.3\nBirch,3333.3\nCedar,3333.3\nTotal,10000.0\n"
  set_aside: [total]
a total above its rows:
  input: "area,people\nTotal,350\nAlder,100\nBirch,250\n"
  rows: [[Alder, 100], [Birch, 250]]
  set_aside: [total]
a total with no label:
  input: "day,item,amount\n2024-01-01,bolt,10.50\n2024-01-02,nut,25.25\n,,35.75\n"
  records: 2
  set_aside: [total]
a note straight after a total:
  input: "item,kind,qty\nbolt,hex,10\nnut,wing,25\nTotal,,35\nCounted by hand,,\n"
  records: 2
  set_aside: [total, footer]
small figures that add up by chance are records:
  input: "group,cases\nUnder 20,1\nOver 20,2\nAll ages,3\n"
  records: 3
a row number before the label proves nothing:
  input: "row,sex,cases\n1,Male,10\n2,Female,12\n3,Total,90\n"
  records: 3
Total as a value of its column:
  input: "sex,rate\nTotal,8.5\nMale,4.5\nFemale,4.0\nTotal,17.0\nMale,1.5\n"
  records: 5
headings that have no other cells:
  input: "name,qty\nFruit\napple,1\npear,2\nRoots\nbeet,4\nyam,1\n"
  rows: [[apple, 1, Fruit], [pear, 2, Fruit], [beet, 4, Roots], [yam, 1, Roots]]
  set_aside: [heading, heading]
nested headings in a column of their own:
  input: |
    Account,Date,Amount
    Costs,,
    Rent,,
    ,2024-01-01,10.5
    ,2024-01-02,11.5
    Total Rent,,22.0
    Travel,,
    ,2024-01-03,5.25
    Total Travel,,5.25
    Total Costs,,27.25
    Income,,
    ,2024-01-04,99.5
    Total Income,,99.5
  rows:
    - [Costs > Rent, 2024-01-01, 10.5]
    - [Costs > Rent, 2024-01-02, 11.5]
    - [Costs > Travel, 2024-01-03, 5.25]
    - [Income, 2024-01-04, 99.5]
  set_aside: [heading, heading, total, heading, total, total, heading, total]
a heading above each header:
  input: "Stock\n\nNorth\nname,qty\napple,1\npear,2\n\nSouth\nname,qty\nbeet,4\n"
  rows: [[apple, 1, North], [pear, 2, North], [beet, 4, South]]
  set_aside: [title, heading, heading, repeated header]
a row that may be a heading or a record with no figures:
  input: "land,qty,price\nAlbania,,\nAngola,1,2.5\nBenin,2,3.5\nChad,,\nFiji,4,1.5\nGhana,1,2.0\n"
  records: 6
  asks: [null]
the answer makes it a heading:
  input: "name,qty,price\nFruit,,\napple,1,2.5\npear,2,3.5\nRoots,,\nbeet,4,1.5\nyam,1,2.0\n"
  query: {group_field: kind}
  last: {name: yam, kind: Roots}
  set_aside: [heading, heading]
many short rows are no headings:
  input: "state,name\nIA\nIA,Alder\nIA\nMN,Birch\nIA,Cedar\nMN,Elm\n"
  query: {header_rows: 1}
  records: 6
sections with no gap between them:
  input: &sections |
    Trades,Symbol,Quantity,Price
    Data,ALDER,10,20.5
    Data,BIRCH,11,21.5
    Data,CEDAR,12,22.5
    Dividends,Date,Amount
    Data,2024-03-10,3.2
    Data,2024-03-11,4.2
  records: 3
  set_aside: [another table, another table, another table]
  asks: [null]
skip_rows chooses a section:
  input: *sections
  query: {skip_rows: 4}
  rows: [[Data, 2024-03-10, 3.2], [Data, 2024-03-11, 4.2]]
  set_aside: [title, title, title, title]
a much larger section is the main one:
  input: "key,count\nok,3\nbad,1\n\nid,score\n1,1.5\n2,2.5\n3,3.5\n4,4.5\n5,5.5\n"
  names: [id, score]
  set_aside: [title, title, title]
  asks: [null]
a second table with one name of the first:
  input: "Fruit,Qty\napple,1\npear,2\n\nRoot,Qty\nbeet,4\nyam,1\n"
  rows: [[apple, 1], [pear, 2]]
  set_aside: [another table, another table, another table]
  asks: [null]
names, units and processing below a station's line:
  input: |
    "Logger","Plot4","Mark 3","1001","Hourly","Ready"
    "TIME","RECORD","Batt","Air","Rain"
    "TS","RN","Volts","Deg C","mm"
    "","","Min","Avg","Tot"
    "2024-03-14 00:00:00",0,12.6,4.2,0
    "2024-03-14 01:00:00",1,12.5,4.5,0
    "2024-03-14 02:00:00",2,12.4,4.8,1
  names: [TIME TS, RECORD RN, Batt Volts Min, Air Deg C Avg, Rain mm Tot]
  set_aside: [title]
a row with one unit:
  input: "id,name,price,qty\n,,$,\n1,bolt,2.5,3\n2,nut,3.5,4\n"
  names: [id, name, price $, qty]
units in words:
  input: "depth,temp,site\nmetres,Celsius,\n0,1.5,a\n1,2.5,b\n2,3.5,c\n"
  names: [depth metres, temp Celsius, site]
a title above a header of three rows:
  input: "Census,,,,\nRegion,People,,,\n,Urban,,Rural,\n,Men,Women,Men,Women\na,1,2,3,4\nb,2,3,4,5\nc,2,3,4,6\n"
  names: [Region, People Urban Men, People Urban Women, People Rural Men, People Rural Women]
  set_aside: [title]
years over groups of columns:
  input: ",2023,2023,2024,2024\nPart,Units,Value,Units,Value\na,1,2.5,3,4.5\nb,2,3.5,4,5.5\nc,2,3.5,4,5.5\n"
  names: [Part, 2023 Units, 2023 Value, 2024 Units, 2024 Value]
a title with a comma over two columns:
  input: "Sales, March\nitem,qty\na,1\nb,2\nc,3\n"
  names: [item, qty]
  set_aside: [title]
the same, set apart from a table of words:
  input: "Stock, all shops\nPrinted by hand\n\npart,kind\nbolt,hex\nnut,wing\n"
  names: [part, kind]
  set_aside: [title, title]
a stray word in the last row:
  input: "id,part,kind,qty\n1,bolt,hex,4\n2,nut,wing,5\n,,xxx,\n"
  records: 2
  set_aside: [footer]
aligned columns with one blank between them:
  input: |
    hh WDIR WSPD GST   PRES
    00 100  3.0  4.0 1010.0
    01 105  3.2   MM 1010.3
    02 110  3.4 10.6 1010.6
  last: {WDIR: 110, WSPD: 3.4, GST: 10.6, PRES: 1010.6}
  types: [text, integer, decimal, decimal, decimal]
aligned columns that overflow:
  input: |
    USER   PID    VSZ TTY   COMMAND
    root     1 168000 ?     init  splash
    www   3301 12345678 pts/0 node app.js --port 80
    www   3302  45678 pts/1 bash
    root    22   8000 ?     sshd -D
  rows:
    - [root, 1, 168000, "?", init  splash]
    - [www, 3301, 12345678, pts/0, node app.js --port 80]
    - [www, 3302, 45678, pts/1, bash]
    - [root, 22, 8000, "?", sshd -D]
two words under a name of two words are one cell:
  input: "City Name   People  Area\nNew York       800    12\nSan Jose       100     4\n"
  names: [City Name, People, Area]
one column holds blanks between blanks:
  input: "id city people\n1 Paris 200\n2 New York 800\n3 Rome 280\n"
  rows: [[1, Paris, 200], [2, New York, 800], [3, Rome, 280]]
if either of two could, the long rows fail:
  input: "id name city people\n1 Alder Paris 200\n2 Birch New York 800\n3 Cedar Rome 280\n4 Elm San Jose 100\n"
  rows: [[1, Alder, Paris, 200], [3, Cedar, Rome, 280]]
  failed: [2 Birch New York 800, 4 Elm San Jose 100]
  asks: [null]
single quotes around doubled double ones:
  input: |
    id,part
    1,'Table, 48""'
    2,'Bike, 24""'
    3,'Boot, 10"" high'
  rows: [[1, 'Table, 48"'], [2, 'Bike, 24"'], [3, 'Boot, 10" high']]
codes that are wrapped for Excel:
  input: |
    part,code,qty
    bolt,="007",1
    nut,"=""010""",2
    pin,="1,5a",3
  rows: [[bolt, "007", 1], [nut, "010", 2], [pin, "1,5a", 3]]
a first row that means what its column does:
  input: "Lima,Peru\nParis,France\nRome,Italy\n"
  records: 3
a usual header over the same cells:
  input: "city,country\nParis,France\nRome,Italy\n"
  records: 2
a first row that could be either:
  input: "kappa,beta\ngamma,delta\nomega,sigma\n"
  records: 2
  asks: [null]
a label beside its amount, far to the right:
  input: "no,part,kind,shelf,note,amount\n1,bolt,hex,a,new,10\n2,nut,wing,b,old,25\n,,,,Total:,35\n"
  records: 2
  set_aside: [total]
a label after its amount:
  input: "amount,part,region\n10,bolt,North\n25,nut,North\n35,,North total\n7,pin,South\n"
  records: 3
  set_aside: [total]
labelled values above a header:
  input: |
    Account Number:,5550001111
    Currency:,EUR
    Date,Text,Amount
    2024-03-01,Rent,-500.25
    2024-03-02,Refund,12.5
  names: [Date, Text, Amount]
  records: 2
  set_aside: [title, title]
labelled values that fill their row are not joined into the names:
  input: "Account,5550001111,Type,Debit\ncode,qty,part,shelf\nAB-1,17,hook,upper\nAB-2,8,rail,floor\n"
  names: [code, qty, part, shelf]
  set_aside: [title]
header rows with gaps:
  input: "Site,,Sold,\n,Part,,Left\nnorth,bolt,4,1\nsouth,nut,7,3\n"
  rows: [[north, bolt, 4, 1], [south, nut, 7, 3]]
one year over a group of columns:
  input: "site,2024,\n,in,out\nnorth,1,2\nsouth,3,4\n"
  names: [site, 2024 in, 2024 out]
a total with a longer label:
  input: "shop,part,qty\nnorth,bolt,120\nsouth,nut,255\nTotal: all shops,,375\n"
  records: 2
  set_aside: [total]
a block of labelled values is no further table:
  input: "Name:,Checking\nNumber:,5550001111\nBalance:,12.5\n\nDate,Text,Amount\n2024-03-01,Rent,-5.25\n2024-03-02,Fee,1.5\n"
  records: 2
  set_aside: [title, title, title]
a large last figure of a small table is a record:
  input: "part,site,qty\nnut,north,1\npin,south,1\ncap,east,2\nbolt,west,3\n,,9\n"
  records: 5
a small total with no label that lacks all else:
  input: "part,site,qty\nnut,north,4\npin,south,11\ncap,east,7\n\n,,22\n"
  records: 3
  set_aside: [footer]
