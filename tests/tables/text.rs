use fitbook::internals::table::{Censoring, ReadOptions, read};
use proptest::prelude::*;
use serde_json::json;

use crate::{assert_says, json, reading, refusal};

const CLEAN: &str = "conc,rate\n0.02,-76\n0.5,1047.25\n1.1,97\n";

#[test]
fn a_file_saved_in_other_ways_gives_the_same_table() {
    let forms = [
        "\u{feff}conc,rate\r\n0.02,-76\r\n0.5,1047.25\r\n1.1,97",
        "conc,rate\r0.02,-76\r0.5,1047.25\r1.1,97\r",
        "conc,rate\r\r\n0.02,-76\r\r\n0.5,1047.25\r\r\n1.1,97\r\r\n",
        "conc;rate\n0,02;-76\n0,5;1.047,25\n1,1;97\n",
        "conc\trate\n0,02\t−76\n0,5\t1\u{a0}047,25\n1,1\t97\n",
        "conc,rate\n\"0,02\",-76\n\"0,5\",\"1047,25\"\n\"1,1\",97\n",
        "\"conc\", \"rate\"\n0.02, -76\n0.5,\"1,047.25\"\n1.1 , 97\n",
        "sep=;\nconc;rate\n0.02;-76\n0.5;1047.25\n1.1;97\n",
        "conc,rate,\n0.02,-76,\n,,\n   \n0.5,1047.25,\n1.1,97,\n,,\n",
        "Assay, run 3\nconc,rate\n0.02,-76\n0.5,1047.25\n1.1,97\n",
        "Assay, run 3\nby Ann, Monday\n\nconc;rate\n0,02;-76\n0,5;1047,25\n1,1;97\n",
        "Operator,Ann\nTemperature,25\n\nconc,rate\n0.02,-76\n0.5,1047.25\n1.1,97\n",
        "Assay,\n,\nconc,rate\nmM,1/s\n0.02,-76\n0.5,1047.25\n1.1,97\n",
        "conc,rate\n\n(mM),[1/s]\n0.02,-76\n0.5,1047.25\n1.1,97\n",
        "# made today, by a script\n# conc,rate\n0.02,-76\n# a pause\n0.5,1047.25\n1.1,97\n",
        "#conc rate\n0.02 -76\n0.5 1047.25\n1.1 97\n",
        "# a, b\n#  conc   rate\n 2.0D-02  -76\n 5.0E-01  1047.25\n 1.1      97\n",
        "conc rate\n0,02 -76\n0,5 1047,25\n1,1 97\n",
        "| conc | rate |\n|---|---:|\n| 0.02 | -76 |\n| 0.5 | 1047.25 |\n| 1.1 | 97 |\n",
        "```csv\nconc,rate\n0.02,-76\n0.5,1047.25\n1.1,97\n```\n",
        "conc,rate\n0.02,-76\nconc,rate\n0.5,1047.25\n1.1,97\nEnd of export\n",
        "conc,rate\n0.02,-76\n0.5,1047.25\n1.1,97\nTotal,1068.25\n",
    ];
    for form in forms {
        assert_eq!(json(&reading(form).table), json(&reading(CLEAN).table), "{form}");
    }
    assert_eq!(json(&reading(CLEAN).table), json!({ "conc": [0.02, 0.5, 1.1], "rate": [-76, 1047.25, 97] }));
    assert!(reading(CLEAN).notes.is_empty() && reading(CLEAN).warnings.is_empty());
}

#[test]
fn other_encodings_and_gzip_are_read() {
    let text = "t,température\n1,25 °C à l'intérieur\n";
    let utf16: Vec<u8> = std::iter::once(0xfeff).chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, encoding_rs::WINDOWS_1252.encode(text).0.into_owned(), crate::image::gzip(text.as_bytes())] {
        assert_eq!(json(&reading(bytes).table), json!({ "t": [1], "température": ["25 °C à l'intérieur"] }));
    }
}

#[test]
fn headers_of_other_shapes_are_found() {
    let cases = [
        ("row,1,2\nA,5,6\nB,7,8\n", json!({ "row": ["A", "B"], "1": [5, 7], "2": [6, 8] })),
        ("Plate 4\n,1,2\nA,5,6\nB,7,8\n", json!({ "column1": ["A", "B"], "1": [5, 7], "2": [6, 8] })),
        ("well,role\nA1,blank\nA2,cells\n", json!({ "well": ["A1", "A2"], "role": ["blank", "cells"] })),
        ("\"x\" \"y\"\n\"1\" 5 6\n\"2\" 7 8\n", json!({ "column1": [1, 2], "x": [5, 7], "y": [6, 8] })),
        ("\"y\"\n\"1\" 5\n\"2\" 7\n", json!({ "column1": [1, 2], "y": [5, 7] })),
        ("Time (s)   OD 600\n0   0.5\n10   0.7\n", json!({ "Time (s)": [0, 10], "OD 600": [0.5, 0.7] })),
        ("Sample,,Values\nid,x,y\na,1,2\nb,3,4\n", json!({ "id": ["a", "b"], "x": [1, 3], "y": [2, 4] })),
        ("1 2\n3 4\n", json!({ "column1": [1, 3], "column2": [2, 4] })),
        ("y\n1\n2,5\n3,5\n", json!({ "y": [1, 2.5, 3.5] })),
        ("who\nAnn Lee\nBo Chen\n", json!({ "who": ["Ann Lee", "Bo Chen"] })),
        ("#,y\n1,5\n2,6\n", json!({ "#": [1, 2], "y": [5, 6] })),
        ("id,y\n#1,5\n#2,6\n", json!({ "id": ["#1", "#2"], "y": [5, 6] })),
        ("t,y,y\n1,2,3\n", json!({ "t": [1], "y": [2], "y_2": [3] })),
        ("t,list\n1,a;b\n2,c;d\n", json!({ "t": [1, 2], "list": ["a;b", "c;d"] })),
        ("t,y\n", json!({ "t": [], "y": [] })),
    ];
    for (text, expected) in cases {
        assert_eq!(json(&reading(text).table), expected, "{text}");
    }
}

#[test]
fn rows_of_data_never_pass_for_units_or_totals() {
    let texts = [
        "well,od\nA1,OVER\nA2,0.5\nA3,0.6\nA4,0.7\n",
        "well,od\nA1,-\nA2,0.5\nA3,0.6\nA4,0.7\n",
        "well,a,b\nA1,OVER,OVER\nA2,1,2\nA3,1,2\nA4,1,2\n",
        "t,y\n0,BLQ\n1,2\n2,3\n3,4\n",
        "a,b\nBLQ,BLQ\n1,2\n2,3\n3,4\n",
        "a,b\n\nBLQ,BLQ\n1,2\n2,3\n3,4\n",
        "y\nBLQ\n2\n3\n4\n",
        "pool,y\nfree,1\nbound,2\nother,3\ntotal,9\n",
        "t,y\nNA,NA\n1,2\n2,3\n3,4\n",
        "well,od\nA1,0.5\n\nA2,OVER\nA3,0.6\nA4,0.7\n",
    ];
    for text in texts {
        assert_eq!(reading(text).table.rows(), 4, "{text}");
    }
}

#[test]
fn a_summary_is_passed_over_or_else_named() {
    let summaries = [
        "g,y\na,1\nb,2\nc,4\nMean,2.3\nSD,1.5\n",
        "t,y\n1,0.011\n2,0.012\n3,0.014\nMean,0.012\n",
        "g,y,note\na,1,x\nb,2,y\nc,4,z\nTotal,7,all\n",
        "g,a,b\nx,1,3\ny,2,5\nz,4,OVER\nTotal,7,8\n",
        ",1,2,3\nA,0.11,0.21,0.31\nB,0.12,0.22,0.32\nC,0.14,0.23,0.34\nTotal,,,2.0\n",
    ];
    for text in summaries {
        let read = reading(text);
        assert_eq!(read.table.rows(), 3, "{text}");
        assert_says(&read.warnings.join("\n"), &["footer", "line 5"]);
    }
    let kept = reading("pool,y\nfree,1\nbound,2\nother,3\ntotal,9\n");
    assert_says(&kept.warnings.join("\n"), &["`total` on line 5", "`rows = 3`"]);
}

#[test]
fn cells_are_missing_censored_flags_or_text() {
    let table =
        reading("y,ok,ion,code\n<0.05,TRUE,Na,90071992547409921\n> 200,false,K,90071992547409922\nn/a,.,#N/A,NaN\n")
            .table;
    let expected = json!({
        "y": ["<0.05", ">200", null], "ok": [true, false, null], "ion": ["Na", "K", null],
        "code": ["90071992547409921", "90071992547409922", null],
    });
    assert_eq!(json(&table), expected);
    let y = table.column("y").unwrap();
    assert_eq!(
        (y.numbers().unwrap()[1], y.censoring_at(0), y.censoring_at(1)),
        (200.0, Censoring::Below, Censoring::Above)
    );
}

#[test]
fn stray_text_is_quoted_with_its_line() {
    for end in ["\n", "\r\n", "\r"] {
        let table = reading("Title\n\nx,y,note\n1,2,\"two\nlines\"\n\n2,<1,\n3,6.O,\n4,5,\n".replace('\n', end)).table;
        assert_says(&table.column("y").unwrap().numbers().unwrap_err().brief(), &["`6.O`", "`y`", "line 8 of file"]);
        assert_eq!(table.take(&[3, 0]).place(0), "line 9 of file");
        assert_eq!(json(&table.filtered(&[0, 1]))["y"], json!([2, "<1"]));
    }
}

#[test]
fn a_late_decimal_is_seen() {
    let text = format!("x;y\n{}2;1,5\n", "1;1\n".repeat(5000));
    assert_eq!(reading(text).table.column("y").unwrap().numbers().unwrap()[5000], 1.5);
}

#[test]
fn a_mark_that_could_mean_thousands_is_never_guessed_silently() {
    let text = "x;y\n1;1,234\n2;2,500\n";
    assert_says(
        &reading(text).table.column("y").unwrap().numbers().unwrap_err().brief(),
        &["`1,234`", "line 2", "decimal"],
    );
    for (decimal, expected) in [(",", json!([1.234, 2.5])), (".", json!([1234, 2500]))] {
        let options = ReadOptions { decimal: Some(decimal.to_owned()), ..ReadOptions::default() };
        assert_eq!(json(&read("file", text.as_bytes(), &options).unwrap().table)["y"], expected);
    }
    let by_neighbour = reading("x;y\n0,5;1.200\n");
    assert_eq!(json(&by_neighbour.table)["y"], json!([1200]));
    assert_says(&by_neighbour.warnings.concat(), &["`1.200`", "1200"]);
    assert_eq!(json(&reading("pair,y\n\"1,2\",1.234\n").table)["y"], json!([1.234]));
}

#[test]
fn skip_names_the_header() {
    let options = ReadOptions { skip: Some(2), ..ReadOptions::default() };
    let table = read("file", b"a,b\n\n1,10\n3,4\n", &options).unwrap().table;
    assert_eq!((json(&table), table.place(0)), (json!({ "1": [3], "10": [4] }), "line 4 of file".to_owned()));
}

#[test]
fn a_lone_comment_mark_as_the_header_names_one_column() {
    let options = ReadOptions { skip: Some(0), ..ReadOptions::default() };
    let table = read("file", b"#\n1 2\n3 4\n5 6\n", &options).unwrap().table;
    assert_eq!(json(&table), json!({ "#": ["1 2", "3 4", "5 6"] }));
}

#[test]
fn broken_files_are_refused_with_the_cause() {
    assert_says(&refusal(""), &["file is empty"]);
    assert_says(&refusal("x,y\n1,2\n2,3,5\n3,4\n"), &["line 3", "3 cells", "header has 2"]);
    assert_says(&refusal("x,y\n1,2,5\n2,3,5\n"), &["line 2", "3 cells"]);
    assert_says(&refusal("x y z\n1 2 3\n2 3\n3 4 5\n"), &["line 3", "NA"]);
    assert_says(&refusal("x,note\n1,\"open\n2,b\n3,c\n"), &["quote on line 2"]);
    assert_says(&refusal("x,note\n1,a\n2,\"\n3,\"\n"), &["quote on line 3"]);
    assert_says(&refusal(b"\x89PNG\r\n\x1a\n\0\0\0"), &["not text"]);
    assert_says(&refusal(b"\xd0\xcf\x11\xe0\xa1\xb1"), &["xlsx"]);
    assert_says(&refusal(format!("{}\n{}\n", "a,".repeat(20_001), "1,".repeat(20_001))), &["columns", "limit"]);
    assert_says(&reading("x,y,z\n1,2,3\n2,3\n").warnings.concat(), &["too few cells", "line 3"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_a_table_or_a_message(text in "([0-9]{1,3}|[a-c#é<`:/|-]|[,;.\t \"]|\r?\n|\r|\u{feff}|sep=){0,40}") {
        if let Ok(reading) = read("file", text.as_bytes(), &ReadOptions::default()) {
            prop_assert!(reading.table.columns().iter().all(|column| column.len() == reading.table.rows()));
        }
    }
}

#[test]
fn a_second_table_is_left_unread_and_named() {
    let first = "t,a,b,c\n0,1,2,3\n1,4,5,6\n";
    for second in ["\nResults\nwell,top\nA,7\nB,8\n", "\nwell,top,lag,rate,note\nA,7,1,2,x\n"] {
        let both = reading(format!("{first}{second}"));
        assert_eq!(json(&both.table), json(&reading(first).table), "{second}");
        assert_says(&both.warnings.concat(), &["2 tables", "`table = 2`"]);
    }
    for more in ["\n2,7,8,9\n3,1,1,1\n", "\n2,7,,\n3,1,1,1\n", "\nt,a,b,c\n2,7,8,9\n3,1,1,1\n"] {
        assert_eq!(reading(format!("{first}{more}")).table.rows(), 4, "{more}");
    }
}

#[test]
fn a_name_finds_its_column_without_the_unit() {
    let table = reading("Time (min),Dose [mg],Vm[a],y (a),y (b)\n1,2,3,4,5\n").table;
    let found = ["t", "dose", "Vm", "y"].map(|name| table.find(name).map(|column| column.name.as_str()));
    assert_eq!(found, [Some("Time (min)"), Some("Dose [mg]"), None, None]);
}

#[test]
fn stacked_files_may_spell_a_name_differently() {
    let tables = ["t,blot,K\n1,2,3\n", "Time,Blot,k\n4,5,6\n"].map(|text| reading(text).table);
    let expected = json!({ "t": [1, 4], "blot": [2, 5], "K": [3, null], "k": [null, 6] });
    assert_eq!(json(&fitbook::internals::table::Table::stack(&tables).unwrap()), expected);
}

#[test]
fn a_lone_micro_sign_is_western() {
    let bytes = encoding_rs::WINDOWS_1252.encode("Conc (µM),rate\n1,2\n").0;
    assert_eq!(json(&reading(bytes).table), json!({ "Conc (µM)": [1], "rate": [2] }));
}

#[test]
fn statistics_below_the_data_are_no_data() {
    for footer in ["Mean,2,4\nS.D.,1,2\nn,3,3\n", "\n,2,4\n"] {
        assert_eq!(reading(format!("id,x,y\nA,1,2\nB,2,4\nC,3,6\n{footer}")).table.rows(), 3, "{footer}");
    }
}

#[test]
fn a_limit_with_an_equals_sign_includes_its_count() {
    let limits = reading("y\n<=1\n≥5\n<1\n").table.column("y").unwrap().numbers().unwrap();
    assert!((1.0..1.001).contains(&limits[0]) && limits[0] > 1.0 && (4.999..5.0).contains(&limits[1]));
    assert_eq!(limits[2], 1.0);
}

#[test]
fn a_footer_may_hold_any_statistics_in_any_order() {
    for footer in [
        "Mean,2,4\nSD,1,2\nCV%,50,50\n",
        "SD,1,2\nMean (n = 3),2,4\n%RSD,50,50\nGeometric mean,1.8,3.6\n",
        "N,3,3\nMedian,2,4\nMin,1,2\nSt Dev,1,2\nLower 95% CI,0.3,0.4\n",
        "Mean,2,4\n\nmeasured by Ann,,\n",
    ] {
        let read = reading(format!("id,x,y\ns1,1,2\ns2,2,4\ns3,3,6\n{footer}"));
        assert_eq!(read.table.rows(), 3, "{footer}");
        assert_says(&read.warnings.join("\n"), &["footer", "line 5"]);
    }
    assert_eq!(reading("id,x,y\ns1,1,2\ns2,2,4\ns3,3,6\n,Mean,4\n,SD,2\n").table.rows(), 3);
    assert_eq!(reading("g,rat,w\nA,r1,2\nA,r2,4\nA,r3,9\nA,Mean,5\nA,Std Err,2\n").table.rows(), 3);
    let groups = reading("g,y\na,1\na,3\nMean,2\nb,5\nb,7\nMean,6\n");
    assert_eq!(groups.table.rows(), 6);
    assert_says(&groups.warnings.join("\n"), &["`Mean` on line 4", "`g` != \"Mean\""]);
}

#[test]
fn rows_that_only_look_like_statistics_stay() {
    for below in ["Drug A,5\nDrug B,6", "Std 1,5\nStd 2,6", "Total fat,5\nStarch,6"] {
        let read = reading(format!("id,y\nControl A,1\nControl B,3\nMean,2\n{below}\n"));
        assert_eq!(read.table.rows(), 5, "{below}");
    }
    for text in [
        "pool,y\nfree,5\nfree,3\ntotal,50\ntotal,31\n",
        "id,size,y\n1,small,2\n2,large,9\n3,small,3\n4,average,5\n",
        "t,pool,y\n0,zero,0\n0,free,8\n0,bound,2\n0,total,10\n",
    ] {
        let read = reading(text);
        assert_eq!((read.table.rows(), read.warnings), (4, vec![]), "{text}");
    }
}

#[test]
fn settings_above_a_table_with_gaps_are_no_header() {
    for (text, first) in [
        ("Operator,Ann,,\nid,y,flag,note\na,1.1,,\nb,2.2,,\nc,3.1,x,\nd,4.2,,redo\n", "id"),
        ("Study,PK\nBy,Ann\nid,arm,0,1,2\na,x,1.5,2,3\nb,x,1.5,2,3\nc,x,,2.5,\nd,y,1.5,,3\n", "id"),
        ("Study 12,Cohort A,Plasma,\nID,TIME,DV,BLQ\n1,0,0.1,1\n1,1,5.2,0\n1,2,3.1,0\n1,4,1.2,0\n", "ID"),
        ("Time,WT,KO,Rescue\nMouse,1,2,3\n0,1.1,1.2,1.3\n1,2.1,2.2,2.3\n2,3.1,3.2,3.3\n3,4.1,4.2,4.3\n", "Mouse"),
    ] {
        let table = reading(text).table;
        assert_eq!((table.rows(), table.names().next()), (4, Some(first)), "{text}");
    }
}

#[test]
fn a_first_row_of_data_is_no_header() {
    for head in [
        "dose,rep1,rep2\nControl,1,1",
        "dose,rep1,rep2\nDMSO,0,1",
        "dose,rep1,rep2\n,1,1",
        "Sample ID,Conc A,Conc B\nS1,BLQ,NS",
        "Time (h),Conc (ng/ml),Conc 2\npredose,BLQ,ND",
        "sample,Ct,Cq mean\nNTC,Undetermined,NoCt",
    ] {
        let table = reading(format!("{head}\n1,0.95,0.97\n2,0.7,0.75\n3,0.3,0.35\n")).table;
        assert_eq!((table.rows(), table.names().next()), (4, head.split(',').next()), "{head}");
    }
    let beside = reading("x,y,,,\n1,1.1,,slope,1\n2,2.1,,intercept,0.1\n3,3.1,,,\n4,4.1,,,\n").table;
    assert_eq!((beside.rows(), beside.names().next()), (4, Some("x")));
}

#[test]
fn ditto_marks_swallow_no_rows() {
    for text in ["g,x\nWT,1\n\",2\n\",3\n", "x\tg\ty\n1\tWT\t1\n2\t\"\t2\n3\t\"\t3\n"] {
        assert_says(&refusal(text), &["quote on line 3"]);
    }
}
