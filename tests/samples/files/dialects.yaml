semicolons beside decimal commas:
  input: |
    part;width;height
    shelf;1,5;2,25
    door;0,8;2,1
  rows: [[shelf, 1.5, 2.25], [door, 0.8, 2.1]]
semicolons beside decimal commas, with no header:
  input: |
    1,5;2,25;7
    0,8;2,1;9
    3,75;4,5;2
  rows: [[1.5, 2.25, 7], [0.8, 2.1, 9], [3.75, 4.5, 2]]
tabs beside lists with commas:
  input: "part\tcolours\nshelf\tred,green,blue\ndoor\twhite,black,grey\nrail\tred,white,blue\n"
  source: {delimiter: "\t"}
  last: {part: rail, colours: "red,white,blue"}
commas beside clocks:
  input: |
    opens,closes
    08:00:00,17:30:00
    09:15:00,18:00:00
  rows: [["08:00:00", "17:30:00"], ["09:15:00", "18:00:00"]]
colons, as in a password file:
  input: |
    daemon:x:1:1:daemon:/usr/sbin:/usr/sbin/nologin
    backup:x:34:34:backup:/var/backups:/usr/sbin/nologin
    list:x:38:38:list manager:/var/list:/usr/sbin/nologin
  source: {delimiter: ":", header_rows: 0}
  last: {column_3: 38, column_5: list manager}
blanks, with quoted cells:
  input: |
    id part cost
    1 "hex bolt" 0.5
    2 "door stop" 3.25
  rows: [[1, hex bolt, 0.5], [2, door stop, 3.25]]
blanks, with no header:
  input: |
    1 0.25 7
    2 0.5 9
    3 0.75 11
  rows: [[1, 0.25, 7], [2, 0.5, 9], [3, 0.75, 11]]
a sign that no split counter names:
  input: |
    id¦part¦cost
    1¦bolt¦0.5
    2¦nut¦0.25
  source: {delimiter: ¦}
  last: {part: nut}
a doubled comma is an empty cell:
  input: |
    1,,bolt
    2,,nut
    3,,rail
  rows: [[1, null, bolt], [2, null, nut], [3, null, rail]]
apostrophes are no quotes:
  input: |
    shop,motto
    'Tis Cheese,the baker's best
    Joiner's Arms,rock 'n' roll
  rows: [["'Tis Cheese", "the baker's best"], ["Joiner's Arms", "rock 'n' roll"]]
single quotes around cells with commas:
  input: |
    id,part
    1,'bolt, hex'
    2,'nut, wing'
  rows: [[1, "bolt, hex"], [2, "nut, wing"]]
an escaped delimiter:
  input: |
    id,part,cost
    1,bolt\, hex,0.5
    2,nut,0.25
    3,rail\, long,4.5
  source: {escape: \}
  first: {part: "bolt, hex"}
a blank after each comma:
  input: |
    id, part, cost
    1, bolt, 0.5
    2, nut, 0.25
  source: {trim: true}
  last: {part: nut}
a stray blank is kept:
  input: |
    id,part,kind
    1, bolt,hex
    2,nut,wing
    3,rail,long
  first: {part: " bolt"}
comments with two slashes:
  input: |
    // made by the stock system
    id,part
    1,bolt
    // checked
    2,nut
  rows: [[1, bolt], [2, nut]]
  set_aside: [comment, comment]
a whole row that starts with a hash is a record:
  input: |
    ticket,hours
    #12,4
    #15,2
  rows: [["#12", 4], ["#15", 2]]
comments in one column:
  input: |
    # kept by the stores
    part
    bolt
    nut
  rows: [[bolt], [nut]]
  set_aside: [comment]
one column of addresses:
  input: |
    address
    12 Mill Road
    7 High Street
    140 Park Lane
  rows: [[12 Mill Road], [7 High Street], [140 Park Lane]]
one column of times:
  input: |
    seen
    2024-03-17 09:00:00
    2024-03-18 10:30:00
  rows: [["2024-03-17T09:00:00"], ["2024-03-18T10:30:00"]]
one column of IPv6 addresses:
  input: |
    peer
    2001:db8::1
    2001:db8::2
    2001:db8::3
  rows: [["2001:db8::1"], ["2001:db8::2"], ["2001:db8::3"]]
one column of links:
  input: |
    link
    https://example.org/a
    https://example.org/b
  names: [link]
  records: 2
cells that hold JSON:
  input: |
    id,meta
    1,"{""a"": 1, ""b"": 2}"
    2,"{""a"": 3, ""b"": 4}"
  source: {format: delimited, delimiter: ","}
  last: {id: 2, b: 4}
a cell of many lines:
  input: |
    id,note,cost
    1,"first line
    second; line
    third line",0.5
    2,short,0.25
  first: {note: "first line\nsecond; line\nthird line"}
  records: 2
a stray quote in each of two rows of words does not join three rows:
  input: |
    part,kind,note
    bolt,hex,spare
    nut,wing,"odd
    rail,long,spare
    pin,split,odd"
    cap,round,spare
  records: 5
a stray quote does not reach a later cell that is properly quoted:
  input: |
    id,part,note
    1,bolt,"spare
    2,"nut",plain
    3,rail,"long
    and thin"
  records: 3
  last: {note: "long\nand thin"}
padding beside quoted cells that hold the delimiter:
  input: |
    id, part, size
    1, bolt,"4,40,x"
    2, nut,"6,10,x"
  first: {part: bolt}
ASCII's own separators:
  input: "part\x1fqty\x1ebolt, hex\x1f4\x1enut\nzinc\x1f7\x1e"
  rows: [["bolt, hex", 4], ["nut\nzinc", 7]]
line breaks that MySQL has escaped:
  input: "1\tbolt\t4\n2\tnut\\\nzinc plated\t\\N\n3\tpin\t9\n4\tcap\t2\n"
  rows: [[1, bolt, 4], [2, "nut\nzinc plated", null], [3, pin, 9], [4, cap, 2]]
a tab after a closing quote:
  input: "day,amount,ref\n2025-04-13,\"-18.14\"\t,a\n2025-04-14,\"-1,099.14\"\t,b\n"
  rows: [[2025-04-13, -18.14, a], [2025-04-14, -1099.14, b]]
R's row names:
  input: |
    "part" "qty"
    "1" "bolt" 43
    "2" "end cap" 85
    "3" "pin" 70
  last: {column_1: 3, part: pin, qty: 70}
  asks: [null]
R's row names with no quotes:
  input: "mpg\tcyl\nsaloon\t20.5\t4\nvan\tNA\t6\ncoupe\t17.25\t8\n"
  last: {column_1: coupe, mpg: 17.25, cyl: 8}
  asks: [null]
Markdown's shortest rule:
  input: "| part | qty |\n| :-: | -: |\n| bolt | 4 |\n| nut | 7 |\n"
  first: {part: bolt, qty: 4}
  set_aside: [rule]
rows of annotations above the header:
  input: |
    #group,false,false,true
    #datatype,string,double,string
    #default,_result,,
    ,result,_value,_field
    ,,71.5,download
    ,,72.5,upload
  last: {_value: 72.5, _field: upload}
  set_aside: [title, title, title]
a number format is no delimiter:
  input: "id;format\n1;#,##0\n2;#,##0.00\n3;#,##0.000\n4;##0\n"
  last: {id: 4, format: "##0"}
numbers between blanks are no log:
  input: "1 0.25 17\n2 0.5 3\n3 0.75 220\n4 1.5 9\n"
  last: {column_1: 4, column_2: 1.5, column_3: 9}
a ragged table is no log:
  input: "north;4;7\nsouth;1\neast;3;9;2\nwest;8;5\nhill;6\n"
  rows: [[north, 4, 7], [south, 1, null], [west, 8, 5], [hill, 6, null]]
  failed: [east;3;9;2]
a row may lack a last cell that others leave blank:
  input: "part,qty,note\nbolt,4,\nnut,7\npin,9,bent\ncap,2,\n"
  rows: [[bolt, 4, null], [nut, 7, null], [pin, 9, bent], [cap, 2, null]]
a title does not merge aligned columns:
  input: |2
     Aldertown station, 900 m
     2020   1  0  91.10   -19.1
     2020   1  1  91.11    -9.2
     2020  12  2 101.12   -19.3
     2020  12  3 101.13   -19.4
  last: {column_1: 2020, column_2: 12, column_3: 3, column_4: 101.13, column_5: -19.4}
  set_aside: [title]
ragged rows of words are not a title:
  input: "tea\njam,rice\nsoap\nrice,tea,jam\njam,soap,tea\ntea,soap\nsoap,jam,rice\njam\n"
  records: 8
two lines of header do not merge aligned columns:
  input: |
    Sales report

                     Units      Net
    Region  Part      sold    sales
    North   Nut         12   100.50
    South   Pin          7    80.00
    East    Cap        130  1200.25
  names: [Region, Part, Units sold, Net sales]
  set_aside: [title]
HTML in a first cell:
  input: "<p>Hello</p>,1\n<table><tr><td>x</td><td>5</td></tr></table>,2\n<p>Bye</p>,3\n"
  records: 3
