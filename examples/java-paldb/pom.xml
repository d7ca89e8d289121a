<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.cleave.examples</groupId>
  <artifactId>paldb</artifactId>
  <version>1.0</version>

  <properties>
    <main.class>stores.Main</main.class>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.cleave</groupId>
      <artifactId>cleave</artifactId>
      <version>0.1.0</version>
    </dependency>
    <dependency>
      <groupId>com.linkedin.paldb</groupId>
      <artifactId>paldb</artifactId>
      <version>1.2.0</version>
      <exclusions>
        <!-- It loads a native library, and is used only if compression is turned on. -->
        <exclusion>
          <groupId>org.xerial.snappy</groupId>
          <artifactId>snappy-java</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <finalName>${project.artifactId}</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <archive>
            <manifest>
              <mainClass>${main.class}</mainClass>
            </manifest>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <groupId>dev.cleave</groupId>
        <artifactId>cleave-maven-plugin</artifactId>
        <version>0.1.0</version>
        <configuration>
          <reflection>
            <!-- A store can name classes for PalDB to load. The host wrote it, so none may be. -->
            <com.linkedin.paldb/>
          </reflection>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>partition</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
