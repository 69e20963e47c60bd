//! The demonstrations.

use crate::Desk;

#[test]
fn each_says_that_it_is_simulated_and_can_be_repeated_from_its_own_files() {
    for (command, result) in [
        ("map", "map.csv"),
        ("plan", "plan.csv"),
        ("areas", "areas.csv"),
        ("next", "next.csv"),
    ] {
        let desk = Desk::new();
        let said = desk.run(&format!("{command} --demo"));
        assert!(desk.text("report.html").contains("Simulated data."));
        let first = desk.text(result);

        let line = said
            .lines()
            .nth(1)
            .unwrap()
            .trim()
            .trim_start_matches("wherenext ");
        desk.run(&format!(
            "{} --out again --threads 1",
            line.replace("demo-", "out/demo-")
        ));
        assert_eq!(
            std::fs::read_to_string(desk.path("again").join(result)).unwrap(),
            first
        );
    }
}

#[test]
fn ones_own_options_overrule_the_demonstrations() {
    let desk = Desk::new();
    desk.run("plan --demo --count 3 --cell 200");
    assert_eq!(desk.numbers("plan.csv", "rank"), [1.0, 2.0, 3.0]);
}
