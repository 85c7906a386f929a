use super::*;

fn table(routes: &[(Option<Method>, &str)]) -> Routes {
    let mut table = Routes::default();
    for (id, (method, pattern)) in routes.iter().enumerate() {
        table.insert(method.clone(), Pattern::parse(pattern).unwrap(), id as u32).unwrap();
    }
    table
}

fn find<'a>(table: &Routes, method: Method, path: &'a str) -> (Lookup, Vec<&'a str>) {
    let mut params = Vec::new();
    let lookup = table.find(&method, path, &mut params);
    (lookup, params.iter().map(|(from, to)| &path[*from as usize..*to as usize]).collect())
}

#[test]
fn a_method_falls_back_but_specificity_comes_first() {
    let table = table(&[
        (Some(Method::GET), "/:id"),
        (None, "/all"),
        (Some(Method::POST), "/all"),
        (Some(Method::PUT), "/:id"),
    ]);
    assert_eq!(find(&table, Method::HEAD, "/7"), (Lookup::Found(0), vec!["7"]));
    assert_eq!(find(&table, Method::GET, "/all").0, Lookup::Found(1));
    assert_eq!(find(&table, Method::POST, "/all").0, Lookup::Found(2));
    assert_eq!(find(&table, Method::POST, "/7").0, Lookup::OtherMethods("GET, HEAD, PUT".into()));
    assert_eq!(find(&table, Method::GET, "/7/8").0, Lookup::Missing);
}

#[test]
fn a_plain_text_pattern_matches_however_it_is_escaped() {
    let table = table(&[(None, "/café/{a}/:rest")]);
    for path in ["/caf%C3%A9/%7Ba%7D/%c3", "/caf%c3%a9/{a}/%c3", "/café/{a}/%c3"] {
        assert_eq!(find(&table, Method::GET, path), (Lookup::Found(0), vec!["%c3"]), "{path}");
    }
}

#[test]
fn bad_patterns_are_refused() {
    let too_many: String = (0..26).map(|index| format!("/:p{index}")).collect();
    for pattern in ["", "a", "/*/a", "/a*", "/:", "/:a/:a", "/:a-:b", "/:id?", "/a?b", "/:__proto__", &too_many] {
        assert!(Pattern::parse(pattern).is_err(), "{pattern}");
    }
}

/// The rank and parameters of a match, by the plainest reading of the rules.
fn model<'a>(pattern: &str, path: &'a str) -> Option<(Vec<u8>, Vec<&'a str>)> {
    let (mut rank, mut params, mut rest) = (vec![], vec![], Some(&path[1..]));
    for wanted in pattern[1..].split('/') {
        let text = rest?;
        let (segment, after) = text.split_once('/').map_or((text, None), |(segment, after)| (segment, Some(after)));
        match wanted {
            "*" => return Some(([rank, vec![2]].concat(), [params, vec![text]].concat())),
            _ if wanted.starts_with(':') && !segment.is_empty() => params.push(segment),
            _ if wanted != segment => return None,
            _ => {}
        }
        rank.push(wanted.starts_with(':').into());
        rest = after;
    }
    rest.is_none().then_some((rank, params))
}

#[test]
fn random_tables_agree_with_the_model() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..1000 {
        let (mut table, mut patterns) = (Routes::default(), Vec::<String>::new());
        for _ in 0..10 {
            let depth = random.usize(1..5);
            let segment = |index| match random.usize(..7) {
                0 | 1 => format!("/:n{index}"),
                2 if index == depth - 1 => "/*".into(),
                choice => ["/a", "/ab", "/b", "/"][choice % 4].into(),
            };
            let text: String = (0..depth).map(segment).collect();
            let inserted = table.insert(None, Pattern::parse(&text).unwrap(), patterns.len() as u32);
            assert_eq!(inserted.is_err(), patterns.contains(&text), "{text} among {patterns:?}");
            patterns.extend(inserted.ok().map(|()| text));
        }
        for _ in 0..30 {
            let path: String =
                (0..random.usize(1..6)).map(|_| ["/a", "/ab", "/b", "/abc", "/"][random.usize(..5)]).collect();
            let matches = patterns.iter().enumerate().filter_map(|(id, pattern)| Some((model(pattern, &path)?, id)));
            let expected =
                matches.min().map_or((Lookup::Missing, vec![]), |((_, params), id)| (Lookup::Found(id as u32), params));
            assert_eq!(find(&table, Method::GET, &path), expected, "{path} among {patterns:?}");
        }
    }
}
