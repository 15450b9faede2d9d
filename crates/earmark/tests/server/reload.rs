//! The configuration changes while the server runs.

use std::fs;
use std::os::unix::fs::symlink;

use earmark_lab::{Scratch, wait_eq, wait_until};

use crate::tenant::Tenant;

/// Publishes a version of `config.yaml` as the kubelet does for a mounted ConfigMap.
fn publish(volume: &Scratch, version: &str, text: &str) {
    volume.write(&format!("{version}/config.yaml"), text);
    symlink(version, volume.path().join("..data_tmp")).unwrap();
    fs::rename(volume.path().join("..data_tmp"), volume.path().join("..data")).unwrap();
}

#[test]
fn a_config_maps_swap_is_followed_and_a_bad_one_keeps_the_last_good_configuration() {
    let (tenant, volume) = (Tenant::new("reload"), Scratch::create());
    let file = volume.path().join("config.yaml");
    publish(&volume, "..1", &tenant.config("blue"));
    symlink("..data/config.yaml", &file).unwrap();
    let earmark = tenant.earmark().args(&format!("--config={}", file.display())).start();
    let successful = || earmark.metrics().count("earmark_config_last_reload_successful", &[]);
    assert_eq!((tenant.create("old"), successful()), ("blue".into(), 1));

    publish(&volume, "..2", &tenant.config("green"));
    tenant.wait_group("old", "green");

    publish(&volume, "..3", &tenant.config("not valid"));
    wait_until("the mistake is logged", || earmark.logs().contains("config.yaml:4: owners.rules[0].supportGroup: "));
    assert_eq!((tenant.create("during"), successful(), earmark.probe("/readyz")), ("green".into(), 0, Some(200)));

    fs::write(&file, "").unwrap();
    wait_until("the empty file is logged", || earmark.logs().contains("has become empty"));
    fs::remove_dir_all(volume.path().join("..3")).unwrap();
    wait_until("the missing file is logged", || earmark.logs().contains("cannot read the configuration"));
    assert_eq!(tenant.admitted_group(), "green");

    publish(&volume, "..4", &(tenant.config("red") + "writesPerSecond: 7\n"));
    tenant.wait_group("during", "red");
    wait_eq("the last reload's success", 1, successful);
    assert!(earmark.logs().contains(r#"takes effect at the next restart key="writesPerSecond""#), "{}", earmark.logs());
}
