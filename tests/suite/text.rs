//! `imgtrans text` on the built-in translator.

use crate::common;

use common::{Run, imgtrans, translate};

/// A text, and what its translation must hold: `|` parts alternatives, and case counts only for capitals.
fn check(flags: &str, cases: &[(&str, &[&str])]) {
    let translations = translate(&mut imgtrans(), flags, &cases.iter().map(|case| case.0).collect::<Vec<_>>());
    let wrong = cases.iter().zip(&translations).filter(|((_, wanted), translation)| {
        let has = |part: &str| translation.contains(part) || translation.to_lowercase().contains(part);
        !wanted.iter().all(|choices| choices.split('|').any(has))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn everyday_signs_and_menu_lines_keep_their_meaning() {
    let from_english: &[(&str, &[&str])] = &[
        ("Emergency exit", &["salida", "emergencia"]),
        ("No smoking", &["no |prohibido", "fumar"]),
        ("Do not touch", &["no ", "toque|tocar"]),
        ("Please close the door", &["cierre|cerrar", "puerta"]),
        ("Wash your hands", &["lave|láve|lávate", "manos"]),
        ("Staff only", &["solo|sólo", "personal"]),
        ("Drinking water", &["agua potable"]),
        ("Open every day", &["abierto", "días"]),
        ("Out of order", &["fuera de servicio|averiado|no funciona"]),
        ("Beware of the dog", &["cuidado", "perro"]),
        ("Chicken with rice", &["pollo", "arroz"]),
        ("Orange juice", &["zumo|jugo", "naranja"]),
    ];
    let into_english: &[(&str, &[&str])] = &[
        ("Prohibido fumar", &["no |prohibit|forbidden", "smok"]),
        ("Cerrado los domingos", &["closed", "sunday"]),
        ("Sopa de pescado", &["fish", "soup"]),
        ("Sortie de secours", &["exit"]),
        ("Eau non potable", &["water|drink", "not |non"]),
        ("Soupe du jour", &["soup", "day"]),
        ("Rauchen verboten", &["no |prohibit|forbidden", "smok"]),
        ("Bitte die Tür schließen", &["close|shut", "door"]),
        ("Heute geschlossen", &["closed", "today"]),
        ("Uscita di emergenza", &["emergency", "exit"]),
        ("Vino rosso", &["red wine"]),
        ("Entrada gratuita para crianças", &["free", "children|kids"]),
    ];
    let into_french: &[(&str, &[&str])] = &[
        ("No smoking", &["interd|défense|ne pas", "fumer"]),
        ("Kein Trinkwasser", &["non |pas ", "eau"]),
        ("Do not touch", &["interd|défense|pas", "touch"]),
        ("Closed on Sundays", &["fermé", "dimanche"]),
        ("Hot chocolate", &["chocolat chaud"]),
        ("Danger de mort", &["Danger de mort"]),
        ("Heute geschlossen", &["fermé", "aujourd"]),
        ("Entrada principal", &["entrée principale"]),
    ];
    check("--to es", from_english);
    check("--to en", into_english);
    check("--to fr", into_french);
}

#[test]
fn what_must_survive_in_awkward_sign_text_does() {
    let cases: &[(&str, &[&str])] = &[
        ("EMERGENCY EXIT", &["SALIDA DE EMERGENCIA"]),
        ("EMERGENCY EX1T", &["SALIDA DE EMERGENCIA"]),
        ("D0 N0T T0UCH", &["NO TO"]),
        ("Please cl0se the d00r", &["puerta"]),
        ("NOPARKING", &["NO |PROHIBIDO"]),
        ("Please Close The Door", &["puerta"]),
        ("Please Walk on the Grass", &["césped|hierba|pasto"]),
        ("Add cheese for $.50 more", &["$.50"]),
        ("Coffee £2.50", &["Café £2.50"]),
        ("Tea 1,80 €", &["Té 1,80 €"]),
        ("Red wine ........ €18.90", &["vino", " ........ €18.90"]),
        ("Rooms from $50 per night", &["$50", "noche"]),
        ("Adults R$ 12,00, children R$ 6,00", &["R$ 12,00", "R$ 6,00", "niños"]),
        ("Only ¥1,200", &["¥1,200"]),
        ("50% off", &["50"]),
        ("← Exit", &["← Salida"]),
        ("Exit →", &["Salida →"]),
        ("Exit -> Tickets", &["Salida -> "]),
        ("• Wash your hands", &["• ", "manos"]),
        ("Books | Music | Games", &["Libros | Música | Juegos"]),
        ("Open 09:00-17:30", &["Abierto 09:00-17:30"]),
        ("MON-FRI 9:00 AM - 5:30 PM", &["LUNES", "VIERNES", "9:00 AM - 5:30 PM"]),
        ("The last bus leaves at 11.45pm", &["11.45pm"]),
        ("Closed from 24/12/2026", &["24/12/2026", "cerrado"]),
        ("Call +44 20 7946 0958 for help", &["+44 20 7946 0958"]),
        ("Phone (555) 010-4477", &["(555) 010-4477"]),
        ("IN AN EMERGENCY CALL 112", &["112", "EMERGENCIA"]),
        ("Write to info@example.com", &["info@example.com"]),
        ("BUY TICKETS AT www.example.org/Buy", &["www.example.org/Buy"]),
        ("VISIT WWW.EXAMPLE.COM TODAY", &["WWW.EXAMPLE.COM", "HOY"]),
        ("Share your photos #SunnyDays", &["#SunnyDays", "fotos"]),
        ("Gate B12 is closed", &["B12", "cerrad"]),
        ("Password: Sun4Me2", &["Sun4Me2"]),
        ("C.C.T.V. IN OPERATION", &["C.C.T.V."]),
        ("Maximum height 2.5 m", &["2.5 m|2,5 m", "altura"]),
        ("Store at -18°C", &["-18"]),
        ("Welcome to Zorbington", &["Zorbington", "bienvenid"]),
        ("Kwiklund", &["Kwiklund"]),
        ("Salt & pepper", &["sal y pimienta"]),
        ("No dogs 🐕", &["no |prohib", "perros", "🐕"]),
        ("Don’t drink the water", &["no ", "agua"]),
        ("Danger! Do not enter.", &["peligro|cuidado", "no "]),
    ];
    check("--from en --to es", cases);
    check("--to en", &[("SAIDA DE EMERGENCIA", &["EMERGENCY EXIT"]), ("DEFENSE DE FUMER", &["SMOK"])]);
}

#[test]
fn a_line_translates_the_same_alone_and_in_any_batch() {
    let table = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/texts.json")).unwrap();
    let words: Vec<&str> = table.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1).collect();
    let mut rng = fastrand::Rng::with_seed(6);
    // Word salad is full of near ties, which the least change in rounding would flip.
    let lines: Vec<String> = (0..48)
        .map(|_| (0..rng.usize(1..16)).map(|_| words[rng.usize(..words.len())]).collect::<Vec<_>>().join(" "))
        .collect();
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    let together = translate(&mut imgtrans(), "--from en --to es", &lines);
    for range in [0..1, 1..2, 2..3, 3..6, 6..20, 20..48] {
        assert_eq!(translate(&mut imgtrans(), "--from en --to es", &lines[range.clone()]), together[range]);
    }
}

#[test]
fn all_thirty_directions_work() {
    let water = [
        ("en", "The water is cold."),
        ("es", "El agua está fría."),
        ("fr", "L'eau est froide."),
        ("de", "Das Wasser ist kalt."),
        ("pt", "A água está fria."),
        ("it", "L'acqua è fredda."),
    ];
    for ((to, _), word) in water.iter().zip(["water", "agua", "eau", "wasser", "água", "acqua"]) {
        let wanted = [word];
        check(&format!("--to {to}"), &water.map(|(_, line)| (line, &wanted[..])));
    }
}

#[test]
fn every_line_gets_one_line_however_it_was_saved() {
    let run = |input: &[u8]| Run::with_input(imgtrans().args(["text", "--from", "en", "--to", "Spanish"]), input);
    let expected = "Salida de emergencia\n\n  \n42\nSalida de emergencia\n";
    let text = "\u{feff}Emergency exit\r\n\r\n  \r\n42\r\nEmergency exit";
    assert_eq!(run(text.as_bytes()).succeeded().stdout, expected);
    assert_eq!(run(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).succeeded().stdout, expected);
    assert!(run(b"Caf\xe9\nEmergency exit\n").failed(1, "line 1").stdout.ends_with("\nSalida de emergencia\n"));
    let long = run("The door is closed. ".repeat(300).as_bytes()).succeeded().stdout;
    assert_eq!((long.lines().count(), long.matches("puerta").count()), (1, 300));
}

#[test]
fn no_text_crashes_it() {
    let bits = [
        "no ", "Exit", "EX1T", " ", ". ", ", ", "-", "&", "12", ":30", "€", "→", "....", "İ", "ß", "ǅ", "水", "ع",
        "\u{301}", "\t", "(", ")", "@a.de", "Mon", "'", "ﬁ", "Zorbing", "\u{a0}",
    ];
    let mut rng = fastrand::Rng::with_seed(7);
    let lines: Vec<String> = (0..common::mutations(150))
        .map(|_| (0..rng.usize(..12)).map(|_| bits[rng.usize(..bits.len())]).collect())
        .collect();
    for flags in [&["--to", "de"][..], &["--to", "en", "--from", "de"]] {
        let run = Run::with_input(imgtrans().arg("text").args(flags), (lines.join("\n") + "\n").as_bytes());
        assert_eq!(run.stdout.lines().count(), lines.len(), "{}", run.stderr);
        run.survived();
    }
}
