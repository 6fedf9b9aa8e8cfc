# Orders to one row for each item, with defaults and exact sums. An order that is sent again is dropped.
version: 1
source: {format: jsonl}
shape:
  id: {type: text}
  placed: {type: text}
  currency: {type: text, optional: true}
  shipping: {type: decimal, optional: true}
  customer: {type: object}
  customer.number: {type: integer}
  customer.country: {type: text}
  items: {type: list}
  items[*].sku: {type: text}
  items[*].price: {type: decimal}
  items[*].qty: {type: integer}
  items[*].discount: {type: decimal, optional: true}
proved_on: {records: 6}
steps:
  - dedupe: {fields: [id]}
  - timestamp: {field: placed, format: "%d.%m.%Y %H:%M", zone: Europe/Berlin, repeated_hour: earlier, to_zone: UTC}
  - set: {field: currency, to: 'upper(coalesce(currency, "EUR"))'}
  - set: {field: shipping, to: "coalesce(shipping, 0)"}
  - set: {field: pieces, to: 'sum(field("items[*].qty"))'}
  - set: {field: list_total, to: 'sum_product(field("items[*].price"), field("items[*].qty")) + shipping'}
  - explode: {field: items, index: position}
  - rename: {field: items, as: item}
  - set:
      when: item != None
      field: item.total
      to: round(item.price * item.qty * (1 - coalesce(item.discount, 0)), 2)
  - drop: {fields: item, when: item == None}
  - flatten: {separator: _}
