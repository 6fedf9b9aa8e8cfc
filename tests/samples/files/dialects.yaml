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
