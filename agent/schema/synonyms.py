"""Words of headers that may mean the same: English ones, and those of six other languages of Western Europe."""

from functools import lru_cache

_SYNONYMS = """
    paid payment pay, supplier vendor payee beneficiary creditor merchant, amount value total sum spend, date day,
    number no id reference code identifier, description details narrative memo purpose, debit out withdrawal,
    credit in deposit, state province region, zip postcode postal, department directorate service division unit area,
    town city municipality, customer client buyer, type category kind class, quantity count units,
    organization organisation body entity agency authority, company business firm employer organization,
    price cost rate, phone telephone tel mobile cell, mail email, surname lastname, forename firstname,
    name title label, note notes comment comments remark remarks, country nation, sex gender, birth born dob,
    product item article sku, employee staff worker, updated modified changed update, created added, start begin,
    end finish, percent percentage share, timestamp datetime time, make manufacturer brand, url link website,
    status state, salary wage pay, tax vat, expenditure expense expenses spend, closed closing, station site,
    longitude lng, user login username
"""
_TRANSLATIONS = """
    account konto compte cuenta conto rekening conta, address adresse anschrift direccion indirizzo adres endereco,
    age alter edad eta leeftijd idade anagrafica, amount betrag montant importe monto importo bedrag montante,
    area flache gebiet superficie oppervlakte gebied, balance saldo solde kontostand,
    band fascia tranche tramo faixa, birth geburt naissance nacimiento nascita geboorte nascimento,
    brand marke marque marca merk, cases falle cas casos casi gevallen,
    category kategorie categorie categoria, city stadt ort ville ciudad citta stad plaats cidade,
    code kennung schlussel codigo codice clave, colour farbe couleur colore kleur cor,
    comment bemerkung kommentar commentaire comentario commento opmerking observaciones,
    company firma unternehmen societe entreprise empresa azienda societa bedrijf,
    confirmed bestatigt confirmes confirmados confermati bevestigd, cost kosten cout coste costo custo,
    count anzahl aantal, country land staat pays pais paese nazione, currency wahrung devise moneda valuta moeda,
    customer kunde kunden cliente klant, date datum fecha data, day tag jour dia giorno dag,
    deaths todesfalle tote deces muertes fallecidos defunciones deceduti decessi morti overleden obitos,
    delivery lieferung livraison entrega consegna levering, department abteilung departement departamento afdeling,
    description beschreibung bezeichnung libelle descripcion concepto descrizione omschrijving descricao,
    discount rabatt remise descuento sconto korting desconto, district bezirk kreis distrito distretto wijk,
    due fallig echeance vencimiento scadenza vervaldatum vencimento, duration dauer duree duracion durata duur,
    employee mitarbeiter employe salarie empleado dipendente medewerker, end ende fin fine einde fim,
    female weiblich frauen femme femmes mujer mujeres femminile femmine donne vrouw vrouwen feminino,
    first erste premier premiere primer primera prima primo eerste primeiro, forename vorname prenom voornaam,
    gender geschlecht sexe sexo sesso geslacht, gross brutto brut bruto lordo, group gruppe groupe grupo gruppo groep,
    height hohe hauteur altura altezza hoogte, hour stunde heure hora ora uur,
    invoice rechnung facture factura fattura factuur fatura, language sprache langue idioma lingua taal,
    last letzte dernier derniere ultimo ultima laatste, latitude breitengrad latitud latitudine breedtegraad,
    length lange longueur lunghezza lengte, longitude langengrad longitud longitudine lengtegraad,
    male mannlich manner homme hommes hombre hombres maschile maschi uomini mannen masculino,
    month monat mois mes mese maand, municipality gemeinde commune municipio comune gemeente,
    name nom nombre nome naam denominazione, net netto neto liquido, new neu neue nouveau nuevos nuovi nieuwe novos,
    number nummer nr numero, order bestellung auftrag commande pedido ordine bestelling,
    payment zahlung paiement pago pagamento betaling, percent prozent anteil pourcentage porcentaje percentuale,
    phone telefon telefono telefoon telefone, population einwohner bevolkerung poblacion popolazione inwoners,
    postcode plz postleitzahl cap cep, price preis prix precio prezzo prijs preco,
    product produkt artikel produit producto prodotto articolo produto, province provinz provincia provincie,
    quantity menge quantite cantidad quantita hoeveelheid quantidade, recovered genesen gueris recuperados guariti,
    region regione regio regiao, result ergebnis resultat resultado risultato resultaat,
    sales umsatz ventes ventas vendite omzet vendas, second zweite deuxieme segunda segundo seconda secondo tweede,
    size grosse taille tamano dimensione grootte, source quelle fuente fonte bron,
    start beginn anfang debut inicio inizio, station estacion stazione estacao, status statut etat estado stato,
    street strasse rue calle straat rua, supplier lieferant fournisseur proveedor fornitore leverancier fornecedor,
    surname nachname apellido apellidos cognome achternaam sobrenome, tax steuer mwst tva iva impuesto imposta btw,
    temperature temperatur temperatura temperatuur, tests tamponi pruebas testen, time zeit uhrzeit tijd,
    title titel titre titulo titolo, total gesamt summe insgesamt totale totaal, type typ tipo soort,
    unit einheit unite unidad unita eenheid, updated aktualisiert actualizacion aggiornamento bijgewerkt atualizacao,
    value wert valeur valor valore waarde, week woche semaine semana settimana, weight gewicht poids peso,
    year jahr annee ano anio anno jaar
"""
_SHORTEST_PART = 4
_LINKS = ("", "s", "n", "en")  # as between the halves of Rechnungsdatum

_GROUPS = [frozenset(words.split()) for words in _SYNONYMS.split(",")]
_IN_ENGLISH = {
    word: english for english, *words in map(str.split, _TRANSLATIONS.split(",")) for word in words
}


def are_synonyms(one: str, other: str) -> bool:
    return other in _synonyms_of(one)


@lru_cache(maxsize=4096)
def _synonyms_of(word: str) -> frozenset[str]:
    return frozenset().union(*(words for words in _GROUPS if word in words))


@lru_cache(maxsize=4096)
def in_english(word: str) -> tuple[str, ...]:
    """A word's translation, or the word itself if it is not known. `kundennummer` gives customer and number."""
    if word in _IN_ENGLISH:
        return (_IN_ENGLISH[word],)
    halves = (
        (word[:cut].removesuffix(link), word[cut:])
        for cut in range(_SHORTEST_PART, len(word) - 1)
        for link in _LINKS
    )
    known = (
        pair for pair in halves if pair[0] in _IN_ENGLISH and (pair[1] in _IN_ENGLISH or pair[1] == "name")
    )
    return tuple(_IN_ENGLISH.get(half, half) for half in next(known, (word,)))
