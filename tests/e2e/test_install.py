"""`cmake --install`, the packages, and a build from a clone."""

import os
import re
import shutil
import socket
import subprocess
import tarfile
from xml.etree import ElementTree

import pytest

from support.packages import installed, packed
from support.paths import JOBS, PROGRAM, ROOT
from support.program import json_lines, output, reports, stagelight
from support.spark import NEWEST, OLDER, Spark, as_words, venv
from support.systems import LOG, apt_install, bare_system, debian_system, dockerfile, image

VERSION = re.search(r"stagelight VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
ARTIFACT = f"share/maven-repo/io/stagelight/stagelight/{VERSION}/stagelight-{VERSION}"


def assert_is_the_sum(printed):
    result, report = json_lines(printed)
    assert (result, report["summary"]["tasks_succeeded"]) == (499500, 3)


def test_the_installed_program_finds_its_jar_even_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(installed() / "bin/stagelight")
    assert output(tmp_path / "link", "jar") == f"{installed()}/share/stagelight/stagelight.jar\n"


def test_the_installed_schemas_compile(tmp_path):
    output("protoc", f"-I{installed()}/include", f"-o{tmp_path}/out", "stagelight/v1/stream.proto")


def test_the_pom_asks_for_nothing_that_the_jar_has_inside():
    pom = ElementTree.parse(installed() / f"{ARTIFACT}.pom")
    assert pom.findtext("{*}version") == VERSION
    assert pom.findall(".//{*}dependency") == []
    assert (installed() / f"{ARTIFACT}.jar").samefile(
        installed() / "share/stagelight/stagelight.jar"
    )


def test_the_manual_page_has_every_word_of_the_help():
    page = installed() / "share/man/man1/stagelight.1"
    output("mandoc", "-Tlint", "-Wwarning", page)
    shown = re.sub(".\b", "", output("mandoc", "-Tascii", "-Owidth=1000", page))
    shown = " ".join(re.sub(r"Variable: \w+", "", shown).split())
    commands = re.findall(r"(?m)^  (\w+)  ", stagelight("--help").stdout)
    assert "serve" in commands
    for command in commands:
        told = stagelight(command, "--help").stdout.replace("Usage:", "").replace("Options:", "")
        assert " ".join(told.split()) in shown


def test_the_deb_depends_on_the_package_of_each_library():
    depends = re.findall(r"(?:^|, )([^ ,]+)", output("dpkg-deb", "-f", packed("DEB"), "Depends"))
    libraries = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", PROGRAM))
    assert "libzmq.so.5" in libraries
    for library in libraries:
        owners = re.findall(r"(?m)^[^:]+", output("dpkg-query", "--search", f"*/{library}"))
        assert set(owners) & set(depends), library
    assert {
        "./usr/bin/stagelight",
        "./usr/include/stagelight/v1/stream.proto",
        "./usr/lib/systemd/system/stagelight.service",
        "./usr/share/bash-completion/completions/stagelight",
        "./usr/share/man/man1/stagelight.1.gz",
        "./usr/share/stagelight/stagelight.jar",
        "./usr/share/zsh/vendor-completions/_stagelight",
    } <= set(output("dpkg-deb", "--contents", packed("DEB")).split())


def test_the_archive_closes_no_folder_that_it_is_unpacked_in():
    with tarfile.open(packed("TGZ")) as archive:
        assert {member.mode for member in archive if member.isdir()} == {0o755}
        assert all(member.mode & 0o004 for member in archive)


def test_the_archive_works_on_a_system_with_no_libraries(tmp_path):
    system = bare_system(tmp_path)
    system.path("/some where").mkdir()
    output("tar", "-xzf", packed("TGZ"), "-C", system.path("/some where"), "--strip-components=1")
    system.path("/bin/stagelight").symlink_to("/some where/bin/stagelight")
    assert system.run("stagelight jar") == "/some where/share/stagelight/stagelight.jar\n"
    printed = system.run("stagelight analyze /shop.zstd --format json")
    assert json_lines(printed) == reports("analyze", LOG)


@pytest.mark.long
@pytest.mark.spark
def test_the_archive_runs_a_job(tmp_path):
    spark = Spark(NEWEST, tmp_path)
    output("tar", "-xzf", packed("TGZ"), "-C", tmp_path, "--strip-components=1")
    run = tmp_path / "bin/stagelight", "run", "--format", "json", "--"
    assert_is_the_sum(spark.run([*run, *spark.command(JOBS / "sum.py", 0)]).stdout)


@pytest.mark.long
@pytest.mark.spark
def test_spark_takes_the_jar_from_a_maven_repository(sidecar, tmp_path):
    (tmp_path / "ivy.xml").write_text(f"""<ivysettings><settings defaultResolver="only"/>
        <resolvers><ibiblio name="only" m2compatible="true"
        root="{(installed() / "share/maven-repo").as_uri()}"/></resolvers></ivysettings>""")
    settings = {
        "spark.jars.ivy": tmp_path / "ivy",
        "spark.jars.ivySettings": tmp_path / "ivy.xml",
        "spark.extraListeners": "io.stagelight.StagelightListener",
        "spark.stagelight.endpoint": sidecar.ingest,
    }
    package = "--packages", f"io.stagelight:stagelight:{VERSION}"
    Spark(OLDER, tmp_path).submit(*package, JOBS / "sum.py", 0, settings=settings)
    [app] = reports("apps", "--data", sidecar.data)
    assert app["complete"]
    assert os.listdir(tmp_path / "ivy/jars") == [f"io.stagelight_stagelight-{VERSION}.jar"]


def run_the_sum(system):
    """Run a job in a system that has Stagelight, Java and Python, with this machine's PySpark."""
    shutil.copy(JOBS / "sum.py", system.path("/sum.py"))
    system.path("/etc/hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    system.env |= {"PYTHONPATH": "/site", "SPARK_LOCAL_IP": "127.0.0.1"}
    system.env |= {"SPARK_LOCAL_HOSTNAME": "localhost", "SPARK_HOME": "/site/pyspark"}
    job = " ".join(["stagelight run --format json -- python3 /sum.py 0", *as_words({})])
    site = next(venv(OLDER).glob("lib/*/site-packages"))
    assert_is_the_sum(system.run(job, mounts=[(site, "/site")]))


@pytest.mark.long
@pytest.mark.spark
def test_the_deb_in_a_clean_debian(tmp_path):
    system = debian_system(tmp_path)
    shutil.copy(packed("DEB"), system.path("/stagelight.deb"))
    apt_install(system, "/stagelight.deb")
    printed = system.run("stagelight analyze /shop.zstd --format json")
    assert json_lines(printed) == reports("analyze", LOG)

    apt_install(system, "default-jre-headless procps python3")
    run_the_sum(system)
    system.run("dpkg --purge stagelight")
    assert list(system.path("/usr").rglob("*stagelight*")) == []


@pytest.mark.long
@pytest.mark.spark
def test_a_clone_builds_in_a_clean_debian_by_the_steps_of_the_image(tmp_path):
    """This builds what is committed."""
    build = debian_system(tmp_path / "build")
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), build.path("/source")], check=True)
    for instruction, rest in dockerfile()[0]:
        if instruction == "RUN":
            build.run(rest, offline=False, timeout=None)

    container, _ = image(tmp_path / "image", built=build.root)
    assert "shop" in container.run("stagelight analyze /shop.zstd")

    build.run("cmake --install /source/build-release; rm -r /source")
    run_the_sum(build)
