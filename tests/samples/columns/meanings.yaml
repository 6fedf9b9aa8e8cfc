given names:
  header: first_name
  cells: [Maria, John, Xiomara]
  meaning: first_name
family names:
  header: surname
  cells: [Smith, García, Okonkwo]
  meaning: last_name
nine in ten must pass:
  cells: [UTC, Europe/Paris, Europe/Rome, Europe/Oslo, Asia/Tokyo, Asia/Seoul, Asia/Dubai, Africa/Cairo, America/Lima, local]
  meaning: timezone
eight in ten are too few:
  cells: [UTC, Europe/Paris, Europe/Rome, Europe/Oslo, Asia/Tokyo, Asia/Seoul, Asia/Dubai, Africa/Cairo, ship, local]
  meaning: null
with a header word, seven in ten will do:
  header: method
  cells: [GET, PUT, POST, HEAD, PATCH, DELETE, OPTIONS, a, b, c]
  meaning: http_method
but not six:
  header: method
  cells: [GET, PUT, POST, HEAD, PATCH, DELETE, a, b, c, d]
  meaning: null
markers do not count against it:
  cells: [UTC, NA, Europe/Paris, "-"]
  meaning: timezone
an accent that was lost:
  header: a_o
  cells: ["2019", "2020"]
  values: [2019, 2020]
  meaning: year
words that are run together:
  header: billingcity
  cells: [Little Snoring, Upper Slaughter]
  meaning: city
and shortened:
  header: custfirstname
  cells: [Xiomara, Oluwaseun]
  meaning: first_name
a short form at the end:
  header: fiscalyr
  cells: ["2019", "2020"]
  values: [2019, 2020]
  meaning: year
a word that only ends like another:
  header: ethnicity
  cells: [Little Snoring, Upper Slaughter]
  meaning: null
