PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint conf/constraints.txt

JARS := io.graphframes:graphframes-spark4_2.13:0.12.3,io.delta:delta-spark_4.1_2.13:4.4.1,org.apache.hadoop:hadoop-aws:3.4.2
HADOOP_JARS := org.apache.hadoop:hadoop-client-minicluster:3.4.2,junit:junit:4.13.2,org.bouncycastle:bcpkix-jdk18on:1.78.1,javax.xml.bind:jaxb-api:2.3.1
SERVICES := $(VENV)/ivy/.ready .venv-weed/bin/weed .venv-hadoop/.ready .venv-gcs/.ready .venv-airflow/.ready

.PHONY: demo test test-installs lint java

demo: $(VENV)/.product
	$(BIN)/python examples/communities.py runs/sample
	$(BIN)/sparkwalk embed runs/sample/edges.csv runs/demo
	$(BIN)/sparkwalk evaluate links runs/demo
	$(BIN)/sparkwalk evaluate classes runs/demo --labels runs/sample/labels.csv

test: java lint $(SERVICES)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-installs: java $(VENV)/.development $(SERVICES) .venv-azurite/.ready .venv-connectors/.ready
	$(BIN)/pytest tests/installs

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

java:
	@command -v "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" >/dev/null || \
	  { echo "Spark needs Java 17 or newer: install it, or set JAVA_HOME to it." >&2; exit 1; }

$(VENV)/.product: pyproject.toml conf/constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

$(VENV)/.spark: $(VENV)/.product
	$(PIP) --editable '.[spark]'
	touch $@

$(VENV)/.development: $(VENV)/.spark conf/install-horovod.sh
	$(PIP) --editable '.[spark,torch,graphframes,dev]'
	conf/install-horovod.sh $(BIN)/python
	touch $@

# Spark fetches the jars as it starts an empty program. It has Hadoop's client already. Its cache is a second copy.
define fetch_jars
	mkdir -p $(@D) && touch $(@D)/empty.py
	PATH="$(abspath $(BIN)):$$PATH" spark-submit --conf spark.jars.ivy=$(abspath $(@D)) --packages $(1) \
	  --exclude-packages org.apache.hadoop:hadoop-client-api,org.apache.hadoop:hadoop-client-runtime \
	  $(@D)/empty.py >$(@D)/log 2>&1 || { tail -30 $(@D)/log; exit 1; }
	rm -rf $(@D)/cache
	touch $@
endef

$(VENV)/ivy/.ready: $(VENV)/.spark
	$(call fetch_jars,$(JARS))

# The servers of HDFS and YARN.
.venv-hadoop/.ready: | $(VENV)/.spark
	$(call fetch_jars,$(HADOOP_JARS))

# Google's connector works only as its shaded jar, which --packages cannot name.
.venv-connectors/.ready: | $(VENV)/.spark
	mvn --quiet dependency:copy -DoutputDirectory=$(@D)/jars \
	  -Dartifact=com.google.cloud.bigdataoss:gcs-connector:4.0.4:jar:shaded
	$(call fetch_jars,org.apache.hadoop:hadoop-azure:3.4.2)

# The installer of programs has an environment of its own, so that it can run beside the others.
.venv-rattler/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet py-rattler==0.30.0
	touch $@

# A real S3 server.
.venv-weed/bin/weed: | .venv-rattler/.ready
	.venv-rattler/bin/python conf/install-program.py .venv-weed seaweedfs

.venv-gcs/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet gcp-storage-emulator==2026.7.19
	touch $@

# Azure's own emulator, which needs a newer Node.js than Debian's.
.venv-azurite/.ready: | .venv-rattler/.ready
	.venv-rattler/bin/python conf/install-program.py $(@D) nodejs '22.*'
	PATH="$(abspath $(@D))/bin:$$PATH" npm install --prefix $(@D) --silent --no-audit --ignore-scripts azurite@3.37.0
	touch $@

# Airflow's Spark provider collides with PySpark.
.venv-airflow/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet apache-airflow-core==3.3.2 apache-airflow-providers-apache-spark==6.3.4
	touch $@

# PecanPy needs NumPy 1, and so the peers have an environment of their own.
.venv-peers/.ready:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet pecanpy==2.0.9 ensmallen==0.8.100 'numpy<2'
	touch $@

# pycleora, ProNE and implicit run on the newest NumPy, for its BLAS.
.venv-race/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet pycleora==3.2.1 nodevectors==0.1.23 implicit==0.7.3 pandas pyarrow
	touch $@
