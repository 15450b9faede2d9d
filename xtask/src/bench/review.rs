//! CPU per review, beside nginx returning a constant.

use std::{fs, net::TcpStream, path::Path};

use anyhow::{Context, ensure};
use earmark_lab::{Lab, Port, Process, Run, Scratch};
use serde_json::{Value, json};

use super::{cluster, median, real, row};

/// Many short turns, so that both sides meet the same noise.
const ROUNDS: usize = 9;
const SECONDS: u32 = 2;

pub fn run(binary: &Path) -> anyhow::Result<()> {
    let (wrk, nginx) = (program("wrk")?, program("nginx")?);
    let lab = Lab::builder().without_controller_manager().start();
    let review = review_of(&lab, &cluster::sample_pod(&lab, "bench")).to_string();
    let earmark = lab.earmark(binary).start();
    let answer = earmark.post("/mutate-generic", review.as_bytes()).body;
    ensure!(answer["response"]["patch"].is_string(), "the Pod got no patch: {answer}");

    let (files, port, pair) = (Scratch::create(), Port::reserve(), lab.serving_certificate());
    files.write("tls.crt", pair.certificate);
    files.write("tls.key", pair.key);
    let nginx = Run::new(nginx)
        .args("-e stderr -p")
        .arg(files.path())
        .arg("-c")
        .arg(files.write("nginx.conf", nginx_config(&port, &answer)))
        .spawn();
    nginx.wait_until("nginx listens", || TcpStream::connect(port.address()).is_ok());

    let micros_per_request = |server: &Process, address: std::net::SocketAddr, script: &Path| {
        let before = cpu_seconds(server)?;
        let load = Run::new(&wrk).args(&format!("-t1 -c16 -d{SECONDS}s -s")).arg(script);
        let printed = load.arg(format!("https://{address}/mutate-generic")).run();
        ensure!(!printed.contains("Non-2xx") && !printed.contains("Socket errors"), "requests failed: {printed}");
        let requests = printed.lines().find_map(|line| line.trim().split_once(" requests in")?.0.parse::<u64>().ok());
        Ok((cpu_seconds(server)? - before) * 1e6 / real(requests.context("wrk printed no count")?))
    };

    let script = files.write("post.lua", wrk_script(&review, 1000));
    std::thread::sleep(super::SETTLING);
    let audit = lab.audit();
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        theirs.push(micros_per_request(&nginx, port.address(), &script)?);
        ours.push(micros_per_request(&earmark.process(), earmark.webhook_address(), &script)?);
    }
    let (ours, theirs) = (median(ours), median(theirs));
    row(
        &format!("CPU per review of {:.1} KB, no two alike", real(review.len()) / 1000.0),
        format!("{ours:.1} µs, {:.2} ×", ours / theirs),
        format!("nginx, constant reply: {theirs:.1} µs"),
        "≤ 4 ×",
        ours <= 4.0 * theirs,
    );
    let reads = audit.reads("earmark").len();
    let reviews = earmark.metrics().count("earmark_admissions_total", &[]);
    row(&format!("API reads during {reviews} reviews"), reads, "", "0", reads == 0);
    Ok(())
}

/// The review that the API server sends: the Pod with its defaults and `managedFields`.
fn review_of(lab: &Lab, pod: &Value) -> Value {
    let mut object = lab.create("/api/v1/namespaces/bench/pods?dryRun=All&fieldManager=kube-controller-manager", pod);
    object["metadata"]
        .as_object_mut()
        .into_iter()
        .for_each(|metadata| metadata.retain(|key, _| key != "name" && key != "uid"));
    let (kind, resource) = (
        json!({"group": "", "version": "v1", "kind": "Pod"}),
        json!({"group": "", "version": "v1", "resource": "pods"}),
    );
    let groups = ["system:serviceaccounts", "system:serviceaccounts:kube-system", "system:authenticated"];
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "0b0e5f0c-6f0f-4a57-9d0a-3c1b1a2b3c4d", "kind": kind, "resource": resource, "requestKind": kind, "requestResource": resource,
        "namespace": "bench", "operation": "CREATE", "object": object, "oldObject": null, "dryRun": false,
        "userInfo": {"username": "system:serviceaccount:kube-system:replicaset-controller", "groups": groups},
        "options": {"apiVersion": "meta.k8s.io/v1", "kind": "CreateOptions"},
    }})
}

/// Posts the review in turn with each of `variants` names.
fn wrk_script(review: &str, variants: u32) -> String {
    format!(
        r#"local review, requests, sent = [==[{review}]==], {{}}, 0
        function init()
          for at = 1, {variants} do
            local body = review:gsub('"generateName":"', '%0p' .. at, 1)
            requests[at] = wrk.format('POST', nil, {{['Content-Type'] = 'application/json'}}, body)
          end
        end
        function request()
          sent = sent + 1
          return requests[sent % #requests + 1]
        end"#
    )
}

fn nginx_config(port: &Port, answer: &Value) -> String {
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path {name};")).concat();
    format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
         http {{ access_log off; keepalive_requests 100000000; {temporary}
           server {{ listen {port} ssl; ssl_protocols TLSv1.3; ssl_certificate tls.crt; ssl_certificate_key tls.key;
             location / {{ default_type application/json; return 200 '{answer}'; }} }} }}"
    )
}

/// User and system time of all threads.
pub fn cpu_seconds(process: &Process) -> anyhow::Result<f64> {
    let threads = fs::read_dir(format!("/proc/{}/task", process.pid()))?;
    let nanoseconds = threads.filter_map(|thread| {
        fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
    });
    Ok(real(nanoseconds.sum::<u64>()) / 1e9)
}

fn program(name: &str) -> anyhow::Result<std::path::PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path).chain(["/usr/sbin".into()]).map(|folder| folder.join(name));
    candidates
        .find(|file| file.is_file())
        .with_context(|| format!("{name} is not installed: on Debian, install wrk and nginx-light"))
}
